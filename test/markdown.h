// Reads the project's own files, and the code blocks of its docs.
#pragma once

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "support/file.h"

namespace shoal::test {

inline std::string source(const std::string& path) {
  std::string text;
  EXPECT_EQ(readFile(SHOAL_SOURCE "/" + path, 1 << 20, text), 0) << path;
  return text;
}

inline std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

struct Block {
  std::string language;
  std::string file;  // named after the language, if the reader is to save it
  std::string text;
};

inline std::vector<Block> blocksOf(const std::string& markdown) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const std::string& line : linesOf(markdown)) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (!inside) continue;
      Block& block = blocks.emplace_back();
      std::istringstream(line.substr(3)) >> block.language >> block.file;
    } else if (inside) {
      blocks.back().text += line + "\n";
    }
  }
  return blocks;
}

}  // namespace shoal::test
