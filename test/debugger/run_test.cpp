// The warnings that need the data or a run, from `run`, `check` and a built executable.
#include <cmath>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
#define EXPECT_SILENT(text, part) EXPECT_PRED_FORMAT2(testing::IsNotSubstring, part, text)

constexpr const char* kWalk =
    "data y: [real];\n"
    "model {\n"
    "  var x ~ Normal(0, 1);\n"
    "  for v in y {\n"
    "    x ~ Normal(x, 0.5);\n"
    "    observe v ~ Normal(x, 0.5);\n"
    "  }\n"
    "  return { x };\n"
    "}\n";

class Debugger : public Shell {
 protected:
  // Sixty values of a gentle wave, each printed by `pattern`, with another at 37.
  void writeSeries(const std::string& odd, const std::string& pattern = "{}") {
    std::string text;
    for (int i = 0; i < 60; ++i) {
      const std::string value = i == 37 ? odd : format("{:.2f}", std::sin(i));
      text += (i == 0 ? "" : ", ") + shoal::format(fmt::runtime(pattern), value);
    }
    write("d.json", format("{{\"y\": [{}]}}", text));
  }

  std::string run(const std::string& model, const std::string& options = "--particles 2000") {
    write("m.ppl", model);
    const Finished finished = sh("shoal run m.ppl --data d.json --seed 1 --threads 1 " + options);
    return finished.out + finished.err;
  }
};

TEST_F(Debugger, NamesAnOutlierWhetherOrNotTheModelIsMarginalised) {
  for (const char* options : {"--particles 2000", "--particles 2000 --no-pass marginalize"}) {
    writeSeries("25");
    EXPECT_SAYS(run(kWalk, options), "m.ppl:6: almost no particle explains `y[37]` = 25") << options;
    writeSeries("1.5");
    EXPECT_SILENT(run(kWalk, options), "almost no") << options;
  }
}

TEST_F(Debugger, NamesAMilderValueThatCollapsesTheParticles) {
  writeSeries("4.2");
  EXPECT_SAYS(run(kWalk, "--particles 5000 --no-pass marginalize"), "`y[37]` = 4.2: it cuts the effective");
}

TEST_F(Debugger, NamesAnOutlierUnderEachKindOfMethod) {
  const std::string model =
      "data y: [real];\n"
      "model { let mu ~ Laplace(0, 100); observe y ~ Normal(mu, 1); return { mu }; }\n";
  for (const char* options : {"--method importance", "--method lmh --samples 300",
                              "--method pmmh --samples 200", "--method pg --samples 200 --particles 2", ""}) {
    writeSeries("-30");
    EXPECT_SAYS(run(model, options), "almost no particle explains `y[37]` = -30") << options;
    writeSeries("2");
    EXPECT_SILENT(run(model, options), "almost no") << options;
  }
  writeSeries("-30");
  EXPECT_SAYS(run("data y: [real];\nmodel { let k ~ Binomial(2, 0.5); observe y ~ Normal(k, 1); return k; }",
                  "--method enumerate"),
              "`y[37]` = -30");
}

TEST_F(Debugger, FollowsADatumThroughRecordsGapsAndRecursion) {
  writeSeries("90", R"({{"site": "a", "readings": [null, {}]}})");
  EXPECT_SAYS(
      run("data y: [{ site: string, readings: [real?] }];\n"
          "fn see(values: [real?], mu: real, depth: int) {\n"
          "  if depth > 0 { see(values, mu, depth - 1); } else { observe values ~ Normal(mu, 1); }\n"
          "}\n"
          "model { let mu ~ Laplace(0, 1); for row in y { see(row.readings, mu, len(row.site)); } }\n"),
      "m.ppl:3: almost no particle explains `y[37].readings[1]` = 90");
}

TEST_F(Debugger, AVaguePriorDoesNotMakeTheFirstDatumAnOutlier) {
  writeSeries("0");
  const std::string said =
      run("data y: [real];\nmodel { let mu ~ Normal(0, 1e12); observe y ~ Normal(mu, 1); }");
  EXPECT_SAYS(said, "log evidence");
  EXPECT_SILENT(said, "warning");
}

TEST_F(Debugger, SaysWhenNoneOfTheDataFits) {
  writeSeries("0");
  EXPECT_SAYS(run("data y: [real];\nmodel { let mu ~ Normal(50, 0.01); observe y ~ Normal(mu, 1); }"),
              "most of the others");
}

TEST_F(Debugger, NamesTheDatumThatEndsEveryParticle) {
  writeSeries("7");
  const std::string model =
      "data y: [real];\n"
      "model { let top ~ Uniform(2, 3); for i in 0..len(y) { observe y[i] ~ Uniform(-2, top); } }\n";
  EXPECT_SAYS(run(model), "every particle has weight zero after this observation of `y[37]` = 7");
  EXPECT_SAYS(run("data y: [real];\nmodel { let b ~ Bernoulli(0.5); for v in y { observe v < 2 + int(b); } }",
                  "--method enumerate"),
              "after this observation of `y[37]` = 7");
}

TEST_F(Debugger, AFailedRunStillShowsTheLintThatExplainsIt) {
  writeSeries("0");
  const std::string said = run("data y: [real];\nmodel { let x ~ Normal(0, 1); observe x == y[0]; }");
  EXPECT_SAYS(said, "m.ppl:2: warning: this observes exact equality");
  EXPECT_SAYS(said, "error: every particle");
}

TEST_F(Debugger, ACommentSilencesTheWarningsOfARun) {
  writeSeries("25");
  std::string model = kWalk;
  model.insert(model.find("\n  }"), "  // shoal: ignore");
  EXPECT_SILENT(run(model), "almost no");

  const std::string narrow =
      "data y: [real];\nmodel { let m ~ Laplace(0, 30); observe y[0] ~ Normal(m, 0.2); return m; }";
  EXPECT_SAYS(run(narrow, "--particles 300"), "has collapsed");
  EXPECT_SILENT(run(narrow + " // shoal: ignore", "--particles 300"), "warning");
}

TEST_F(Debugger, ABuiltExecutableChecksTheDataThatItIsGiven) {
  write("m.ppl",
        "data a: [real]; data b: [real?]; data spare: int = 0;\n"
        "model {\n"
        "  observe a ~ Normal(0, 10);\n"
        "  return sample(Choice(a)) * (sample(Choice(b)) ?? 0);\n"
        "}\n");
  write("close.csv", "a,b\n1,2\n2,1\n3,4\n4,NA\n5,4\n6,7\n7,6\n8,9\n9,8\n");
  write("apart.csv", "a,b\n1,2\n2,9\n3,4\n4,NA\n5,4\n6,1\n7,6\n8,9\n200,4\n");
  output("shoal build m.ppl -o m");
  for (const std::string command :
       {"./m --particles 100", "shoal run m.ppl --particles 100", "shoal check m.ppl"}) {
    const std::string said = output(command + " --data close.csv 2>&1");
    EXPECT_SAYS(said, "`a` and `b` correlate (r = 0.93 over 8 rows)") << command;
    EXPECT_SAYS(said, "`spare` is never used") << command;
    EXPECT_SILENT(output(command + " --data close.csv --correlation 0.95 2>&1"), "correlate") << command;
    EXPECT_SILENT(output(command + " --data apart.csv 2>&1"), "correlate") << command;
  }
  EXPECT_SAYS(output("./m --particles 100 --data apart.csv"), "`a[8]` = 200");
  expectFailure("./m --correlation 2", 2, "from 0 to 1");
}

TEST_F(Debugger, ACallTreeOfExponentialSizeIsCutShort) {
  std::string model = "data spare: int = 0;\nfn f0() -> real { return sample(Normal(0, 1)); }\n";
  for (int i = 1; i <= 40; ++i)
    model += format("fn f{}() -> real {{ return f{}() + f{}(); }}\n", i, i - 1, i - 1);
  write("m.ppl", model + "model { return f40(); }\n");
  const std::string said = output("shoal check m.ppl 2>&1");
  EXPECT_SAYS(said, "`spare` is never used");
  EXPECT_SILENT(said, "draw");
}

}  // namespace
}  // namespace shoal::test
