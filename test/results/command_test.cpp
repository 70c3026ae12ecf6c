// The results of real models, through the command.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using Results = Shell;

// `scale` is drawn once and never moves, while `x` is drawn anew at each of 200 steps.
constexpr const char* kDrifting = R"(model {
  let scale ~ Uniform(0.5, 2);
  var x = 0.0;
  for t in 0..200 {
    x ~ Normal(x / 2, scale);
    observe sin(real(t)) ~ Normal(x, 0.5);
    track level = x;
  }
  return { scale, x, steps: 200.0 };
})";
constexpr const char* kPlain = " --method smc --no-pass marginalize --seed 1";

TEST_F(Results, OnlyWhatHasCollapsedIsWarnedOf) {
  write("m.ppl", kDrifting);
  const std::string json = output(std::string("shoal run m.ppl --particles 500 --json") + kPlain);
  EXPECT_LT(numberIn(json, "ess", "scale"), 10);
  EXPECT_GT(numberIn(json, "ess", "x"), 20);
  EXPECT_EQ(numberIn(json, "mcse", "steps"), 0);
  EXPECT_NE(json.find("m.ppl:6: `scale` has collapsed"), std::string::npos) << json;
  EXPECT_EQ(json.find("collapsed"), json.rfind("collapsed")) << json;
}

TEST_F(Results, TracksAreTheFilteringDistribution) {
  write("m.ppl", R"(model {
    let x ~ Normal(0, 1);
    for t in 0..3 { observe 2.0 ~ Normal(x, 1); track s = { x, both: [x, -x] }; }
  })");
  const std::string json = output(std::string("shoal run m.ppl --particles 5000 --repeat 4 --json") + kPlain);
  for (int t = 0; t < 3; ++t) {
    const std::string name = "s@" + std::to_string(t);
    const double error = numberIn(json, "mcse", name + ".x");
    EXPECT_LT(error, 0.03);
    EXPECT_NEAR(numberIn(json, "mean", name + ".x"), 2.0 * (t + 1) / (t + 2), 4 * error);
    EXPECT_NEAR(numberIn(json, "sd", name + ".both[1]"), 1 / std::sqrt(t + 2), 4 * error);
  }
}

TEST_F(Results, FilesDoNotDependOnThreads) {
  write("m.ppl", kDrifting);
  for (const int threads : {1, 3}) {
    output(
        format("shoal run m.ppl --particles 200 --repeat 6 --json --threads {0} {1} "
               "--output {0}.jsonl --trace {0}.csv > {0}.json",
               threads, kPlain));
  }
  EXPECT_EQ(resultIn(read("1.json")), resultIn(read("3.json")));
  EXPECT_EQ(read("1.jsonl"), read("3.jsonl"));
  EXPECT_EQ(read("1.csv"), read("3.csv"));
  EXPECT_EQ(std::ranges::count(read("1.jsonl"), '\n'), 1200);
}

TEST_F(Results, RaggedArraysAndTreesAreExactUnderEnumeration) {
  write("m.ppl", R"(type List = Nil | Cons(head: int, tail: List);
  model {
    let n ~ Categorical([2, 1, 1]);
    track k = n;
    return { xs: fill(n, n), list: n == 0 ? Nil : Cons(n, Nil) };
  })");
  const std::string json = output("shoal run m.ppl --method enumerate --json");
  EXPECT_NEAR(numberIn(json, "mean", "xs[0]"), 1.5, 1e-12);
  EXPECT_NEAR(numberIn(json, "present", "xs[1]"), 0.25, 1e-12);
  EXPECT_NEAR(numberIn(json, "mean", "k@0"), 0.75, 4.5 * numberIn(json, "mcse", "k@0"));
  EXPECT_NE(json.find(R"({"type":"Cons","head":2,"tail":{"type":"Nil"}})"), std::string::npos) << json;
}

TEST_F(Results, AutoWritesNoMoreDrawsThanItsGoalIsWorth) {
  write("m.ppl", "model { let u ~ Uniform(0, 1); factor -60 * u; return fill(1000, u < 0.01 ? 1 : 0); }");
  const std::string json =
      output("shoal run m.ppl --seed 1 --target-ess 150 --json --output d.csv --output d.jsonl");
  ASSERT_GT(numberIn(json, "particles") * numberIn(json, "repeat"), 1500) << json;
  EXPECT_EQ(output("grep -c '^0,' d.csv"), "1500\n");
  EXPECT_NEAR(std::stod(output("grep -c '^0,1' d.csv")) / 1500, numberIn(json, "mean", "value[0]"), 0.04);
  EXPECT_NEAR(std::stod(output("awk -F '[:,]' '{ total += exp($4) } END { print total }' d.jsonl")), 1, 1e-5);
}

TEST_F(Results, APassertSetsTheStatus) {
  write("m.ppl", "data p: real;\nmodel { let u ~ Uniform(0, 1); passert u < 0.8, p, 0.999; }");
  const std::string run = "shoal run m.ppl --method smc --seed 1 --set p=";
  EXPECT_EQ(sh(run + "0.7").status, 0);
  EXPECT_EQ(sh(run + "0.8").status, 4);
  const Finished failed = sh(run + "0.9");
  EXPECT_EQ(failed.status, 3);
  EXPECT_NE(failed.out.find("m.ppl:2: passert fails"), std::string::npos);
}

TEST_F(Results, ANaNIsAnErrorAndWritesNothing) {
  write("m.ppl", "model {\n  let x ~ Normal(0, 1);\n  return { y: log(x) };\n}");
  expectFailure("shoal run m.ppl --output d.csv", 1, "m.ppl:3:3: error: `y` is NaN");
  EXPECT_FALSE(has("d.csv"));
}

}  // namespace
}  // namespace shoal::test
