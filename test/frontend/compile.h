// Drives the frontend on source text.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "frontend/frontend.h"
#include "ir/verify.h"

namespace shoal::test {

inline std::filesystem::path sourcePath(std::string_view relative) {
  return std::filesystem::path(SHOAL_SOURCE_DIR) / relative;
}

inline std::string readText(const std::filesystem::path& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline std::unique_ptr<frontend::CheckedModel> checked(std::string text,
                                                       const std::string& path = "test.ppl") {
  std::vector<SourceFile> files{{path, std::move(text)}};
  return frontend::check(path, files);
}

inline std::unique_ptr<ir::Module> lowered(std::string text, bool enumerates = false) {
  auto module = checked(std::move(text))->lower(enumerates);
  ir::verify(*module);
  return module;
}

// Empty if the program is sound, in which case both its lowerings have been verified.
inline std::vector<Diagnostic> faultsOf(std::string text, const std::string& path = "test.ppl") {
  try {
    const auto model = checked(std::move(text), path);
    for (const bool enumerates : {false, true}) ir::verify(*model->lower(enumerates));
    return {};
  } catch (const Error& error) {
    return error.diagnostics;
  }
}

inline std::string firstFault(std::string text, const std::string& path = "test.ppl") {
  const std::vector<Diagnostic> faults = faultsOf(std::move(text), path);
  return faults.empty() ? "" : render(faults.front(), {});
}

inline std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(text.size(), end + separator.size()))) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

}  // namespace shoal::test
