// Runs `shoal check` on the models in this folder's text files. A line of dashes begins each model, and the
// text before the first is shared. Exactly the lines that end in `// warns: TEXT` must get a warning, with
// that text.
#include <map>

#include "support/format.h"
#include "test/cli/shell.h"
#include "test/markdown.h"

namespace shoal::test {
namespace {

std::vector<std::string> split(const std::string& text, const std::string& separator) {
  std::vector<std::string> parts;
  size_t start = 0;
  for (size_t end = 0; (end = text.find(separator, start)) != std::string::npos;
       start = end + separator.size())
    parts.push_back(text.substr(start, end - start));
  parts.push_back(text.substr(start));
  return parts;
}

class Cases : public Shell, public testing::WithParamInterface<const char*> {
 protected:
  void expectWarnings(const std::string& model) {
    write("m.ppl", model);
    const Finished checked = sh("shoal check m.ppl");
    ASSERT_EQ(checked.status, 0) << checked.err;
    std::map<int, std::string> warned;
    for (const std::string& line : linesOf(checked.err))
      if (line.starts_with("m.ppl:")) warned[std::stoi(line.substr(6))] += line;
    int number = 0;
    for (const std::string& line : linesOf(model)) {
      const std::vector<std::string> parts = split(line, "// warns: ");
      const std::string& warning = warned[++number];
      if (parts.size() == 1) {
        EXPECT_EQ(warning, "") << line;
      } else {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, parts[1], warning) << line;
      }
    }
  }
};

TEST_P(Cases, WarnWhereMarked) {
  const std::vector<std::string> cases = split(source(format("test/debugger/{}.txt", GetParam())), "---- ");
  ASSERT_GT(cases.size(), 1U);
  for (size_t i = 1; i < cases.size(); ++i) {
    const size_t end = cases[i].find('\n');
    SCOPED_TRACE(cases[i].substr(0, end));
    expectWarnings(cases[0] + cases[i].substr(end + 1));
  }
}

INSTANTIATE_TEST_SUITE_P(Debugger, Cases, testing::Values("premature", "correlated", "lints"));

}  // namespace
}  // namespace shoal::test
