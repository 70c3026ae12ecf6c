#include "test/cli/shell.h"

#include <sys/wait.h>

#include "support/format.h"

namespace shoal::test {

Shell::Shell() {
  write("mean.ppl",
        "data y: [real];\n"
        "data noise: real = 1;\n"
        "model {\n"
        "  let mu ~ Normal(0, 1);\n"
        "  for v in y { observe v ~ Normal(mu, noise); }\n"
        "  return { mu };\n"
        "}\n");
  write("y.json", R"({"y": [0.5, 1.5, 1.0]})");
}

Finished Shell::sh(const std::string& command) const {
  write(".script", format("SOURCE='{}' BUILD='{}'\nPATH=$BUILD/bin:$PATH\n{}\nexit $?\n", SHOAL_SOURCE,
                          SHOAL_BUILD, command));
  // A runner that ignores Ctrl-C would pass that on.
  const int status = std::system(
      format("cd '{}' && env --default-signal bash -o pipefail .script </dev/null >.out 2>.err", path())
          .c_str());
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

std::string Shell::output(const std::string& command) const {
  const Finished finished = sh(command);
  EXPECT_EQ(finished.status, 0) << command << "\n" << finished.err;
  return finished.out;
}

void Shell::expectFailure(const std::string& command, int status, const std::string& message) const {
  const Finished finished = sh(command);
  EXPECT_EQ(finished.status, status) << command << "\n" << finished.err;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, message, finished.err) << command;
  EXPECT_EQ(finished.out, "") << command;
}

double numberIn(const std::string& summary, const std::string& key, const std::string& object) {
  const size_t start = object.empty() ? 0 : summary.find(format("\"{}\":", object));
  const size_t colon = summary.find(':', summary.find(format("\"{}\":", key), start));
  if (colon == std::string::npos) throw std::runtime_error(format("no {} {} in {}", object, key, summary));
  return std::stod(summary.substr(colon + 1));
}

std::string resultIn(const std::string& summary) {
  const size_t start = summary.find("\"variables\"");
  return format("{} {}", numberIn(summary, "log_evidence"),
                summary.substr(start, summary.find("\"warnings\"") - start));
}

}  // namespace shoal::test
