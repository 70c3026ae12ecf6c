// Whole programs: the faulty ones of faults/, the sound ones of programs/, and those of the manual.
#include <rapidcheck.h>

#include <algorithm>

#include "test/frontend/compile.h"

namespace shoal::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> filesIn(std::string_view folder, std::string_view extension) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(sourcePath(folder))) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

// A line that ends in "// error: MESSAGE | HINT" has exactly that fault, and the other lines have none.
void expectMarkedFaults(const std::string& program) {
  const std::vector<Diagnostic> faults = faultsOf(program);
  uint32_t number = 0;
  size_t marked = 0;
  for (const std::string& line : split(program, "\n")) {
    std::string found;
    size_t count = 0;
    ++number;
    for (const Diagnostic& fault : faults) {
      if (fault.where.line != number) continue;
      found += render(fault, {});
      ++count;
    }
    const std::vector<std::string> parts = split(line, "// error: ");
    marked += parts.size() - 1;
    EXPECT_EQ(count, parts.size() - 1) << line << "\n" << found;
    if (parts.size() == 1) continue;
    for (const std::string& words : split(parts.back(), " | ")) {
      EXPECT_NE(found.find(words), std::string::npos) << line << "\n" << found;
    }
  }
  EXPECT_EQ(faults.size(), marked);
}

TEST(Programs, ReportTheMarkedFaultsAndNoOthers) {
  for (const fs::path& path : filesIn("test/frontend/faults", ".txt")) {
    for (const std::string& program : split(readText(path), "----\n")) expectMarkedFaults(program);
  }
}

TEST(Programs, LowerAndVerify) {
  for (const fs::path& path : filesIn("test/frontend/programs", ".ppl"))
    EXPECT_EQ(firstFault(readText(path), path), "") << path;
}

TEST(Programs, OfTheManualCompile) {
  std::vector<fs::path> pages = filesIn("docs", ".md");
  pages.push_back(sourcePath("README.md"));
  size_t blocks = 0;
  for (const fs::path& page : pages) {
    const std::vector<std::string> parts = split(readText(page), "```ppl\n");
    for (size_t at = 1; at < parts.size(); ++at, ++blocks) {
      const std::string program = split(parts[at], "```").front();
      EXPECT_EQ(firstFault(program), "") << page << "\n" << program;
    }
  }
  EXPECT_GT(blocks, 0U);
}

// Whatever a slip of the hand does to a program, it is refused at a place or else lowers to sound IR.
TEST(Programs, SurviveSlips) {
  const std::vector<fs::path> paths = filesIn("test/frontend/programs", ".ppl");
  EXPECT_TRUE(rc::check([&] {
    const auto below = [](size_t end) {
      return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, end));
    };
    const fs::path& path = paths[below(paths.size())];
    std::vector<std::string> words = split(readText(path), " ");
    std::erase(words, "");
    const size_t slip = below(words.size());
    words[slip] = words[below(words.size())];
    std::string text;
    for (const std::string& word : words) text += word + " ";
    for (const Diagnostic& fault : faultsOf(text, path)) RC_ASSERT(bool(fault.where));
  }));
}

}  // namespace
}  // namespace shoal::test
