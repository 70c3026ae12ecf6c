#include "rt/output/reporter.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>

#include "rt/cli/watch.h"
#include "rt/data/json.h"
#include "rt/output/wording.h"
#include "test/results/made.h"
#include "test/scratch.h"

namespace shoal::rt::made {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

bool holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }
#define EXPECT_HOLDS(text, part) EXPECT_PRED2(holds, text, part)

// Without comments.
Lines linesOf(const std::string& text) {
  Lines lines;
  for (size_t begin = 0, end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1) {
    if (text[begin] != '#') lines.push_back(text.substr(begin, end - begin));
  }
  return lines;
}

class Reports : public Made, protected test::Scratch {
 protected:
  // Returns what was printed.
  std::string report(const Outcome& outcome, const std::function<void(const Observers&)>& during = {}) {
    const test::Scratch printed;
    const std::unique_ptr<FILE, int (*)(FILE*)> out(std::fopen(printed.path("out").c_str(), "w"),
                                                    std::fclose);
    Reporter reporter(schema, run, out.get());
    const Observers observers = reporter.observers();
    if (during) during(observers);
    status = reporter.finish(reporter.conclude(outcome), 0.25, warnings);
    return printed.read("out");
  }
  std::string report(TypeId type, Draws draws) {
    schema.result = type;
    return report(outcomeOf({std::move(draws)}));
  }
  std::string refusal() const {
    try {
      const Reporter reporter(schema, run);
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }
  size_t fileCount() const { return std::distance(fs::directory_iterator(path()), {}); }

  RunDescription run{.command = {"shoal", "run", "my m.ppl"}, .seed = 7};
  std::vector<Diagnostic> warnings;
  int status = -1;
};

TEST(Figure, StopsAtTheErrorsFirstDigit) {
  EXPECT_EQ(figure(1.23456, 0.003), "1.235");
  EXPECT_EQ(figure(1098.7, 40), "1100");
  EXPECT_EQ(figure(-0.0004, 0.02), "0.00");
  EXPECT_EQ(figure(1.23456e12, 3e9), "1.235e+12");
  EXPECT_EQ(figure(1.23456e-12, 3e-14), "1.23e-12");
  EXPECT_EQ(figure(1e9 + 0.0012, 1e-3), "1000000000.001");
  EXPECT_EQ(figure(0.5, 0), "0.5");
  EXPECT_EQ(figure(1.23456, kNoFigure), "1.23");
}

TEST_F(Reports, JsonIsValidWithInfinitiesAndAwkwardStrings) {
  run.output.json = true;
  warnings = {{{0, 2, 1}, "look \"out\"", "a hint"}};
  const std::string json =
      report(record({{"x", kReal}, {"s", kString}, {"b", kBool}}),
             equal(2, {reals({-kInfinity, kInfinity}), {{string("\t"), string("\t")}}, integers({1, 0})}));
  EXPECT_NO_THROW(data::readJson({json}));
  EXPECT_HOLDS(json,
               R"("x": {"mean": null, "sd": "Inf", "q05": "-Inf", "q50": "-Inf", "q95": "Inf", "ess": 2,)");
  EXPECT_HOLDS(json, R"("values": [{"value": "\u0009", "p": 1}])");
  EXPECT_HOLDS(json, R"("values": [{"value": false, "p": 0.5}, {"value": true, "p": 0.5}])");
  EXPECT_HOLDS(json, R"("log_evidence": null)");
  EXPECT_HOLDS(json, R"("command": "shoal run 'my m.ppl'")");
  EXPECT_HOLDS(json, R"("m.ppl:2: look \"out\"; a hint")");
  EXPECT_EQ(status, 0);
}

TEST_F(Reports, TheTableFoldsLongArraysAndEscapesControls) {
  std::vector<Leaf> elements;
  elements.reserve(1000);
  for (int i = 0; i < 1000; ++i) elements.push_back(reals({i - 1.0, i + 1.0}));
  const std::string table = report(record({{"x", array(kReal)}, {"s", kString}}),
                                   equal(2, {columns(1000, elements), uniform(string("\x1b[2J"), 2)}));
  EXPECT_LT(linesOf(table).size(), 16);
  EXPECT_HOLDS(table, "x[999]");
  EXPECT_HOLDS(table, "… 994 more, lowest ess 2 at x[");
  EXPECT_HOLDS(table, R"(100%  "\u001b[2J")");
}

TEST_F(Reports, TheStatusFollowsTheWorstPassert) {
  schema.passerts = {{0, 4, 1}, {0, 5, 1}};
  const auto statusOf = [&](int64_t reached, int64_t failed) {
    const Leaf half = reals({0.5});
    const Draws draws = equal(1, {reals({0}), integers({1}), integers({failed}), half, half,
                                  integers({reached}), integers({0}), half, half});
    return report(outcomeOf({draws}, Method::Enumerate));
  };
  EXPECT_HOLDS(statusOf(1, 0), "m.ppl:4: passert holds");
  EXPECT_EQ(status, 0);
  EXPECT_HOLDS(statusOf(0, 0), "m.ppl:5: passert never reached");
  EXPECT_EQ(status, 4);
  run.output.json = true;
  EXPECT_HOLDS(statusOf(0, 1), R"({"where": "m.ppl:4", "verdict": "fails")");
  EXPECT_EQ(status, 3);
}

TEST_F(Reports, JsonLinesHoldEachLivingDraw) {
  run.output.draws = {path("d.jsonl")};
  schema.result = record({{"t", tree()}, {"x", array(kInt)}});
  const Leaf path = columns(1, {inRuns(integers({4, 5}), {0, 2, 3})});
  report(outcomeOf(
      {weighted({1, 0, 1}, {{{tip(1), {}, tip(2)}}, path}), equal(1, {{{tip(3)}}, {{arrayOf({})}}})}));
  EXPECT_EQ(
      linesOf(read("d.jsonl")),
      (Lines{
          R"({"chain":1,"log_weight":-1.3862943611198906,"value":{"t":{"type":"Leaf","age":1},"x":[4]}})",
          R"({"chain":1,"log_weight":-1.3862943611198906,"value":{"t":{"type":"Leaf","age":2},"x":[5]}})",
          R"({"chain":2,"log_weight":-0.6931471805599453,"value":{"t":{"type":"Leaf","age":3},"x":[]}})"}));
}

TEST_F(Reports, PathsKeepEveryDigitAndTheirInfinities) {
  run.output.draws = {path("d.jsonl"), path("d.csv")};
  const Leaf longest = inRuns(reals({-2.2250738585072014e-308}), {0, 2});
  report(array(kReal), equal(2, {columns(2, {longest, reals({kInfinity, 0.1})})}));
  EXPECT_HOLDS(read("d.jsonl"), R"("value":[-2.2250738585072014e-308,"Inf"]})");
  EXPECT_HOLDS(read("d.jsonl"), R"("value":[-2.2250738585072014e-308,0.1]})");
  EXPECT_HOLDS(read("d.csv"), "0,-2.2250738585072014e-308,inf\n0,-2.2250738585072014e-308,0.1\n");
}

TEST_F(Reports, CsvHasStansColumns) {
  run.output.draws = {path("d.csv")};
  const TypeId type = record({{"m", array(array(kReal))},
                              {"p", array(record({{"c", colour()}, {"s", kString}}))},
                              {"p_c", optional(kInt)},
                              {"lp__", kBool}});
  const Word matrix = arrayOf({arrayOf({real(1), real(2)}), arrayOf({real(-kInfinity)})}, 1, 1);
  const std::string table = report(type, equal(1, {{{matrix}},
                                                   {{arrayOf({string("a"), integer(1)}, 2, 1)}},
                                                   integers({0}),
                                                   integers({0}),
                                                   integers({1})}));
  EXPECT_EQ(linesOf(read("d.csv")),
            (Lines{"lp__,m.1.1,m.2.1,m.1.2,m.2.2,p_c.1,p_c_2,lp___2", "0,1,-inf,2,nan,2,nan,1"}));
  EXPECT_HOLDS(read("d.csv"), "num_samples = 1\n");
  EXPECT_HOLDS(table, "leaves out strings");
}

TEST_F(Reports, CsvRowsAreInProportionToWeight) {
  run.output.draws = {path("d.csv")};
  for (run.seed = 0; run.seed < 10; ++run.seed) {
    report(kInt, weighted({0, 3, 0, 2, 0}, {integers({1, 2, 3, 4, 5})}));
    EXPECT_EQ(linesOf(read("d.csv")), (Lines{"lp__,value", "0,2", "0,2", "0,2", "0,4", "0,4"}));
  }
}

TEST_F(Reports, ChainsGetAFileEach) {
  run.output = {.json = true, .draws = {path("d.csv")}};
  Outcome outcome = outcomeOf({equal(2, {reals({1, 2})}), equal(3, {reals({3, 4, 5})})});
  outcome.chains = outcome.partial = true;
  outcome.sweeps[1].lp = {-1, -2, -3};
  outcome.sweeps[1].rates = {{"acceptance", 0.25}};
  const std::string json = report(outcome);
  EXPECT_HOLDS(json, R"({"draws": 3, "acceptance_rate": 0.25})");
  EXPECT_HOLDS(json, R"("partial": true)");
  EXPECT_EQ(linesOf(read("d_2.csv")), (Lines{"lp__,value", "-1,3", "-2,4"}));
  EXPECT_HOLDS(read("d_2.csv"), "# id = 2\n");
  EXPECT_EQ(fileCount(), 2);
}

TEST_F(Reports, ASignalDuringAWriteLeavesNoFile) {
  const auto interrupted = [&] {
    const HeldSignals held;
    StagedFile file(path("d.csv"));
    file.text() = "text";
    std::raise(SIGTERM);
    EXPECT_THROW(file.commit(), Error);
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(fileCount(), 0);
}

TEST_F(Reports, CtrlCDuringTheWriteOfAStoppedRunLeavesNoFile) {
  const auto interrupted = [&] {
    std::signal(SIGINT, SIG_DFL);
    Watch().progress.stop = true;
    const HeldSignals held;
    StagedFile file(path("d.csv"));
    std::raise(SIGINT);
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGINT), "");
  EXPECT_EQ(fileCount(), 0);
}

TEST_F(Reports, TheTraceHasARowForEachCheckpoint) {
  run.output.trace = path("t.csv");
  schema.files[0].path = "=a\".ppl";
  schema.tracks = {{"x", {0, 3, 1}, kReal}};
  report(outcomeOf({equal(1, {reals({0})})}), [](const Observers& observers) {
    observers.step(1, {{}, 9, -3, false});
    for (const double x : {1, 2}) observers.track(0, 0, equal(1, {integers({1}), reals({x})}));
    observers.step(0, {{0, 4, 1}, 1.5, -2, true});
  });
  EXPECT_EQ(linesOf(read("t.csv")),
            (Lines{"sweep,checkpoint,file,line,ess,log_likelihood,resampled,x.mean,x.sd,x.q05,x.q50,x.q95",
                   R"(1,,"./=a"".ppl",3,,,,1,0,1,1,1)", R"(1,0,"./=a"".ppl",4,1.5,-2,1,2,0,2,2,2)",
                   "2,0,,,9,-3,0,,,,,"}));
}

TEST_F(Reports, ThePageKeepsTextAsText) {
  const std::string markup = "<img src=x onerror=\"f('&')\">";
  run.output.report = path("r.html");
  run.command.push_back(markup);
  schema.files[0].path = markup;
  warnings = {{{}, markup}};
  const Leaf x = reals({1, 2, kInfinity});
  report(record({{"s", kString}, {"x", array(kReal)}}),
         equal(3, {uniform(string(markup), 3), columns(3, {x, x, x})}));
  const std::string page = read("r.html");
  EXPECT_FALSE(holds(page, "<img"));
  EXPECT_FALSE(holds(page, " nan") || holds(page, "inf\"") || holds(page, "infL"));
  EXPECT_HOLDS(page, "&#60;img src=x onerror=&#34;f(&#39;&#38;&#39;)&#34;&#62;");
  EXPECT_HOLDS(page, "class=\"band\"");
}

TEST_F(Reports, BadPathsAreRefusedAtOnce) {
  schema.files[0].path = write("m.ppl", "model");
  run.inputPaths = {write("d_2.csv", "data")};
  fs::create_symlink("d_2.csv", path("soft.csv"));
  fs::create_hard_link(path("d_2.csv"), path("hard.csv"));
  fs::create_symlink("new.csv", path("dangling.csv"));
  fs::create_symlink("loop.csv", path("loop.csv"));
  fs::create_directory(path("folder.csv"));
  mkfifo(path("pipe.csv").c_str(), 0600);
  const size_t before = fileCount();
  const std::vector<std::pair<Lines, std::string>> cases{{{"d_2.csv"}, "overwrite the input"},
                                                         {{"soft.csv"}, "overwrite the input"},
                                                         {{"hard.csv"}, "overwrite the input"},
                                                         {{"new.csv", "folder.csv/../new.csv"}, "same file"},
                                                         {{"new.csv", "dangling.csv"}, "same file"},
                                                         {{"loop.csv"}, "symbolic links"},
                                                         {{"folder.csv"}, "is a folder"},
                                                         {{"pipe.csv"}, "not a regular file"},
                                                         {{"none/x.csv"}, "does not exist"},
                                                         {{std::string(300, 'x') + ".csv"}, "too long"},
                                                         {{"d.csv", "d.jsonl"}, "accepted"}};
  for (const auto& [names, message] : cases) {
    run.output.draws.clear();
    for (const std::string& name : names) run.output.draws.push_back(path(name));
    EXPECT_HOLDS(refusal(), message);
  }
  run.chains = {1, 2};
  EXPECT_HOLDS(refusal(), "overwrite the input");
  run.output = {.report = path("m.ppl")};
  EXPECT_HOLDS(refusal(), "overwrite the input");
  EXPECT_EQ(fileCount(), before);
}

TEST_F(Reports, ReplacingAFileKeepsItsLinkAndMode) {
  fs::permissions(write("real.jsonl", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.jsonl", path("link.jsonl"));
  run.output.draws = {path("link.jsonl")};
  report(kInt, equal(1, {integers({3})}));
  EXPECT_HOLDS(read("real.jsonl"), "\"value\":3");
  EXPECT_EQ(fs::status(path("real.jsonl")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Reports, AFailedWriteChangesNoFile) {
  run.output = {.draws = {write("d.jsonl", "old")}, .report = path("r.html")};
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};  // room for the draws, but not for the page
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(report(kInt, equal(1, {integers({3})})), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read("d.jsonl"), "old");
  EXPECT_EQ(fileCount(), 1);
}

}  // namespace
}  // namespace shoal::rt::made
