// Runs every model in examples/ by the `$` commands in its header, and the code blocks of the tutorial.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "support/format.h"
#include "test/cli/shell.h"
#include "test/examples/exact.h"
#include "test/markdown.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

// Makes the commands that follow seeded, and their summaries JSON.
constexpr const char* kPrelude = R"(set -e
shoal() {
  case $1 in
    run) command shoal "$@" --seed 1 --json ;;
    simulate) command shoal "$@" --seed 1 ;;
    *) command shoal "$@" ;;
  esac
}
)";
constexpr double kErrors = 4.5;  // standard errors that an estimate may be off by

// A summary gives each variable one line.
std::string entryOf(const std::string& summary, const std::string& variable) {
  const size_t start = summary.find(format("\"{}\":", variable));
  return summary.substr(start, summary.find('\n', start) - start);
}

// The probability of a string or a case, or 0 if the summary does not list it.
double chanceOf(const std::string& summary, const std::string& variable, const std::string& value) {
  const std::string entry = entryOf(summary, variable);
  const size_t found = entry.find(format("\"{}\"", value));
  return found == std::string::npos ? 0 : numberIn(entry.substr(found), "p");
}

void expectExact(const std::string& summary, const exact::Posterior& posterior) {
  constexpr double kQuadrature = 1e-3;  // the relative error of the exact figures
  if (summary.find("\"log_evidence\": null") == std::string::npos)
    EXPECT_NEAR(numberIn(summary, "log_evidence"), posterior.logEvidence, kErrors * 0.1);
  for (const auto& [variable, mean] : posterior.means) {
    const double error = numberIn(summary, "mcse", variable);
    EXPECT_LT(error, numberIn(summary, "sd", variable) / 10) << variable;
    EXPECT_NEAR(numberIn(summary, "mean", variable), mean, kErrors * error + kQuadrature * std::abs(mean))
        << variable;
  }
  for (const auto& [variable, chances] : posterior.chances) {
    const bool enumerated = entryOf(summary, variable).find("\"exact\": true") != std::string::npos;
    const double draws = enumerated ? INFINITY : numberIn(summary, "ess", variable);
    for (const auto& [value, chance] : chances) {
      if (chance < 0.02) continue;
      EXPECT_NEAR(chanceOf(summary, variable, value), chance,
                  kErrors * std::sqrt(chance * (1 - chance) / draws) + kQuadrature)
          << variable << " = " << value;
    }
  }
}

// The posterior is narrow, and covers the value that the data was simulated with.
void expectRecovered(const std::string& summary, const std::string& variable, double truth, double widest) {
  const double sd = numberIn(summary, "sd", variable);
  EXPECT_LT(sd, widest) << variable;
  EXPECT_NEAR(numberIn(summary, "mean", variable), truth, 3 * sd) << variable;
}

void expectRight(const std::string& name, const std::string& summary) {
  const auto data = [&](const char* extension) { return source("examples/" + name + extension); };
  if (name == "birth_death") {
    expectExact(summary, exact::birthDeath(data(".nwk")));
    expectRecovered(summary, "birth", 0.3, 0.08);
  } else if (name == "captcha") {
    EXPECT_GT(chanceOf(summary, "text", "40721"), 0.9);
  } else if (name == "coordination") {
    expectExact(summary, exact::coordination());
  } else if (name == "epidemic") {
    expectRecovered(summary, "r0", 2, 0.2);
    expectRecovered(summary, "total", 439, 80);
  } else if (name == "induction") {
    EXPECT_GT(chanceOf(summary, "program", "(-log(uniform) + -log(uniform))"), 0.9);
  } else if (name == "mixture") {
    expectRecovered(summary, "groups", 3, 1);
    const std::vector<double> lengths = exact::numbersIn(data(".csv"));
    EXPECT_NEAR(numberIn(summary, "mean", "next_fish"),
                std::reduce(lengths.begin(), lengths.end()) / double(lengths.size()),
                kErrors * numberIn(summary, "mcse", "next_fish") + 0.02);  // the prior pulls it a little
  } else if (name == "obstacle_course") {
    expectExact(summary, exact::obstacleCourse());
  } else if (name == "pumps") {
    expectExact(summary, exact::pumps(data(".csv")));
    expectRecovered(summary, "typical", 0.8, 0.3);
  } else if (name == "side_channel") {
    expectExact(summary, exact::sideChannel(data(".json")));
    EXPECT_GT(chanceOf(summary, "key", "5EA1F00D"), 0.9);
  } else if (name == "volatility") {
    expectExact(summary, exact::volatility(data(".json")));
  }
}

class AsPrinted : public Shell {
 protected:
  // The output of commands that must succeed without a warning.
  std::string run(const std::string& commands) const {
    const Finished finished = sh(kPrelude + commands);
    EXPECT_EQ(finished.status, 0) << commands << finished.out;
    EXPECT_EQ(finished.err, "") << commands;
    if (finished.out.starts_with('{')) EXPECT_PRED_FORMAT2(IsSubstring, "\"warnings\": []", finished.out);
    return finished.out;
  }
};

std::vector<std::string> exampleNames() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(SHOAL_SOURCE "/examples")) {
    if (entry.path().extension() == ".ppl") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

class Example : public AsPrinted, public testing::WithParamInterface<std::string> {};

TEST_P(Example, IsListedAndRight) {
  const std::string name = GetParam();
  EXPECT_PRED_FORMAT2(IsSubstring, "(../examples/" + name + ".ppl)", source("docs/examples.md"));

  constexpr std::string_view kPrompt = "//   $ ";
  std::string commands;
  for (const std::string& line : linesOf(source("examples/" + name + ".ppl"))) {
    if (line.starts_with(kPrompt)) commands += line.substr(kPrompt.size()) + "\n";
  }
  ASSERT_PRED_FORMAT2(IsSubstring, "shoal run " + name + ".ppl", commands);
  output("cp \"$SOURCE\"/examples/* .");
  expectRight(name, run(commands));
}

INSTANTIATE_TEST_SUITE_P(All, Example, testing::ValuesIn(exampleNames()),
                         [](const auto& info) { return info.param; });

TEST_F(AsPrinted, TheMixtureOfAFewFishIsExact) {
  const std::string lengths = "[11, 13, 21, 19, 28, 12.5, 25]";
  expectExact(run(format("shoal run \"$SOURCE\"/examples/mixture.ppl --set 'length={}'", lengths)),
              exact::mixture(exact::numbersIn(lengths)));
}

// A `text` block shows what the command before it prints: its whole error, or else rows of its summary.
TEST_F(AsPrinted, TheTutorialWorks) {
  const std::vector<Block> blocks = blocksOf(source("docs/tutorial.md"));
  std::string summary;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto& [language, file, text] = blocks[i];
    if (!file.empty()) {
      write(file, text);
    } else if (language == "sh") {
      const std::string shown =
          i + 1 < blocks.size() && blocks[i + 1].language == "text" ? blocks[++i].text : "";
      if (shown.find("error:") != std::string::npos) {
        expectFailure(text, 1, shown);
        continue;
      }
      summary = run(text);
      if (text.find("--fix halfway=150") != std::string::npos) expectRecovered(summary, "halfway", 150, 5);
      for (const std::string& row : linesOf(shown)) {
        std::string variable;
        double mean = 0;
        if (!(std::istringstream(row) >> variable >> mean)) continue;
        EXPECT_NEAR(mean, numberIn(summary, "mean", variable), numberIn(summary, "sd", variable) / 3) << row;
      }
    } else {
      ADD_FAILURE() << "this block is neither saved nor run:\n" << text;
    }
  }
  expectExact(summary, exact::seeds(read("seeds.csv")));
  EXPECT_PRED_FORMAT2(IsSubstring, "\"holds\"", summary);
  EXPECT_PRED_FORMAT2(IsSubstring, "curve", read("seeds.html"));
  EXPECT_PRED_FORMAT2(IsSubstring, "lp__,halfway,width,curve.1,", output("cat draws*.csv"));
}

}  // namespace
}  // namespace shoal::test
