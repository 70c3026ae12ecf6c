// Runs the programs that check themselves, and those that must be refused with a certain message.
#include <filesystem>
#include <sstream>
#include <vector>

#include "test/library/fixture.h"

namespace shoal::test {
namespace {

std::vector<std::string> programs() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(SHOAL_SOURCE "/test/library/programs")) {
    names.push_back(entry.path().stem());
  }
  return names;
}

class Program : public Library, public testing::WithParamInterface<std::string> {};

TEST_P(Program, HoldsItsAssertions) {
  output(shoal::format(R"(shoal run "$SOURCE/test/library/programs/{}.ppl" --particles 64 --seed 1)",
                       GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Each, Program, testing::ValuesIn(programs()),
                         [](const auto& info) { return info.param; });

// A line of refusals.txt is an expression, " => ", and a part of the message that evaluating it must give.
TEST_F(Library, RefusesWithTheCauseAndThePlace) {
  std::istringstream lines(output(R"(grep ' => ' "$SOURCE/test/library/refusals.txt")"));
  for (std::string line; std::getline(lines, line);) {
    const size_t arrow = line.rfind(" => ");
    const std::string text = shoal::format(
        "data nan: real;\ndata empty: [real];\nmodel {{\n  print({});\n  print(nan, empty);\n}}\n",
        line.substr(0, arrow));
    const Finished run = runModel(text, 1, R"({"nan": "NaN", "empty": []})");
    const std::string first = run.err.substr(0, run.err.find('\n'));
    EXPECT_EQ(run.status, 1) << line;
    EXPECT_TRUE(first.starts_with("model.ppl:4:") && first.find(line.substr(arrow + 4)) != std::string::npos)
        << line << "\n"
        << run.err;
  }
}

}  // namespace
}  // namespace shoal::test
