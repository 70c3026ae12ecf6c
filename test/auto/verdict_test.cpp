// What `auto` says of an answer that it cannot vouch for, and of one that needs care.
#include <cmath>

#include "support/format.h"
#include "test/auto/fixture.h"

namespace shoal::test {
namespace {

TEST_F(Auto, MarksWhatIsUnreliableWhenTimeRunsOut) {
  write("m.ppl", R"(model {
    var x = 0.0;
    for t in 0..20 { x ~ Laplace(x, 1); observe 0.0 ~ Normal(x, 1); }
    return { x, known: 2.5 };
  })");
  const Finished finished = sh("shoal run m.ppl --threads 1 --target-ess 1e9 --max-time 1 --report r.html");
  EXPECT_EQ(finished.status, 4) << finished.err;
  expectHas(finished.out, "`x` is unreliable: its ESS is");
  expectHas(finished.out, "--max-time");
  EXPECT_EQ(finished.out.find("`known`"), std::string::npos);
  expectHas(read("r.html"), "<td>unreliable</td>");
}

TEST_F(Auto, StopsInsideASweepThatNeverEnds) {
  write("m.ppl", "model { var x = 0.0; while true { x ~ Laplace(0, 1); observe 0.0 ~ Normal(x, 1); } }");
  const Finished finished =
      sh("timeout 100 shoal run m.ppl --threads 1 --max-time 0.3 --json --output d.csv");
  EXPECT_EQ(finished.status, 4) << finished.err;
  expectHas(finished.out, "no draws to report within 0.3 s");
  expectHas(finished.out, R"("reliable": false)");
  expectFailure("shoal run m.ppl --max-time 0", 2, "positive number of seconds");
}

TEST_F(Auto, RefusesTheMeanOfAHeavyTail) {
  const Finished finished =
      run("model { return { wild: sample(Cauchy(0, 1)), tame: sample(LogNormal(0, 1.5)) }; }");
  EXPECT_EQ(finished.status, 4);
  expectHas(finished.out, "the mean of `wild` is unreliable");
  EXPECT_EQ(finished.out.find("`tame`"), std::string::npos) << finished.out;
}

TEST_F(Auto, LooksLongerForARareEvent) {
  const std::string summary =
      answer("model { let u ~ Uniform(0, 1); return { rare: u < 5e-5, never: int(u > 2) }; }", "smc");
  expectMean(summary, "rare", 5e-5);
  EXPECT_LT(numberIn(summary, "mcse", "rare"), 5e-5 / 2);
  EXPECT_GT(numberIn(summary, "mcse", "never"), 0);
}

TEST_F(Auto, WeighsADiscreteOutcomeTooRareToBeDrawn) {
  const char* disease = R"(model {
    let ill ~ Bernoulli(2e-7 * sample(Uniform(0, 1)));
    for _ in 0..4 { observe true ~ Bernoulli(ill ? 1 : 0.01); }
    return { ill };
  })";
  expectMean(answer(disease, "smc"), "ill", 1 / 1.1);
  for (const auto& [draw, chance] :
       {std::pair{"!all([sample(Bernoulli(1 - 1e-8)) for _ in 0..20])", 2e-7},
        std::pair{"sample(Categorical([1, 0, 1e-8])) > 0", 1e-8},
        std::pair{"sample(Poisson(1e-8)) > 0", 1e-8}, std::pair{"sample(Binomial(1000, 1e-11)) > 0", 1e-8}}) {
    const std::string summary =
        answer(format("model {{ factor {} ? 0 : -30; }}", draw), "smc", "--method smc --target-ess 400");
    EXPECT_NEAR(numberIn(summary, "log_evidence"), std::log(chance), 4 * 0.1) << draw;
  }
}

// Sweeps find the slab only now and then, and no chain does.
TEST_F(Auto, KeepsChainsFromHidingAModeThatSweepsFound) {
  const Finished finished = run(R"(model {
    let effect ~ Bernoulli(0.5);
    let m = effect ? sample(Normal(0, 1e5)) : 0.0;
    factor -4 * (m - 1.8)^2;
    return { effect };
  })");
  EXPECT_EQ(finished.status, 4) << finished.out;
}

TEST_F(Auto, AsksNothingOfARaggedArraysLastElements) {
  const std::string summary =
      answer("model { return { x: [sample(Laplace(i, 1)) for i in 0..sample(Poisson(2))] }; }", "smc");
  expectMean(summary, "x[2]", 2);
  expectHas(summary, R"("unreliable": true)");
  expectHas(summary, R"("warnings": [])");
}

TEST_F(Auto, SamplesUntilAPassertIsDecided) {
  const char* model = "data claim: real; model { passert sample(Uniform(0, 1)) < 0.9, claim, 0.99; }";
  const std::string close = answer(model, "smc", "--set claim=0.897");
  EXPECT_GT(numberIn(close, "ess"), 50'000);
  EXPECT_LT(numberIn(answer(model, "smc", "--set claim=0.8"), "ess"), 20'000);
  EXPECT_EQ(run(model, "--set claim=0.903").status, 3);
  EXPECT_EQ(run(model, "--set claim=0.897 --particles 1000").status, 4);
  const Finished unreached = run("model { if sample(Uniform(0, 1)) > 2 { passert true, 0.5, 0.9; } }");
  EXPECT_EQ(unreached.status, 4);
  expectHas(unreached.out, "never reached");
}

}  // namespace
}  // namespace shoal::test
