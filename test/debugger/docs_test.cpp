// Saves the files of docs/debugging.md, and runs its commands.
#include "test/cli/shell.h"
#include "test/markdown.h"

namespace shoal::test {
namespace {

using Docs = Shell;

// Each line of a `text` block is part of what the command before it prints. Without one, the command is a
// cure.
TEST_F(Docs, EachBugIsFoundAndEachCureIsQuiet) {
  const std::vector<Block> blocks = blocksOf(source("docs/debugging.md"));
  ASSERT_FALSE(blocks.empty());
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto& [language, file, text] = blocks[i];
    if (!file.empty()) {
      write(file, text);
      continue;
    }
    ASSERT_EQ(language, "sh") << text;
    const std::string command = linesOf(text).at(0);
    const Finished finished = sh(command + (command.starts_with("shoal run") ? " --seed 1 --threads 1" : ""));
    const std::string said = finished.out + finished.err;
    if (i + 1 < blocks.size() && blocks[i + 1].language == "text") {
      for (const std::string& line : linesOf(blocks[++i].text))
        EXPECT_PRED_FORMAT2(testing::IsSubstring, line, said);
    } else {
      EXPECT_EQ(finished.status, 0) << command;
      EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "warning", said) << command;
    }
  }
}

}  // namespace
}  // namespace shoal::test
