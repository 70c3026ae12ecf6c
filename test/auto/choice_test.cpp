// Which method and how much effort `auto` takes, and what it does when the user has chosen.
#include <cmath>

#include "test/auto/fixture.h"

namespace shoal::test {
namespace {

constexpr const char* kNoMarginalising = "--no-pass marginalize";

// By symmetry every state has the mean 0.
constexpr const char* kLongPath = R"(model {
  var x = [sample(Normal(0, 1))];
  for t in 1..150 {
    push(x, sample(Normal(0.5 * x[t - 1], 1)));
    observe 0.0 ~ Normal(x[t], 0.1);
  }
  return { first: x[0], second: x[1] };
})";

// The data say that each parameter is 1, and the prior hardly matters.
constexpr const char* kParameters = R"(model {
  let a ~ Normal(0, 30);
  let b ~ Normal(0, 30);
  let c ~ Normal(0, 30);
  for t in 0..40 {
    observe 3.0 ~ Normal(a + b + c + sample(Normal(0, 0.1)), 1);
    observe [1.0, 1.0] ~ MvNormal([a, b], identity(2));
  }
  return { a, c };
})";

std::string variablesIn(const std::string& summary) { return summary.substr(summary.find("\"variables\"")); }

TEST_F(Auto, EnumeratesOnlyWhatIsSmall) {
  const auto coins = [](const std::string& count) {
    return "model { print(\"once\"); return { n: count([sample(Bernoulli(0.25)) for _ in 0.." + count +
           "]) }; }";
  };
  EXPECT_NEAR(numberIn(answer(coins("8"), "enumerate"), "mean", "n"), 2, 1e-12);
  expectMean(answer(coins("40"), "smc"), "n", 10);
  EXPECT_EQ(run(coins("40")).err, "once\n");
  expectMean(answer("model { var n = 0; while sample(Bernoulli(0.5)) { n += 1; } return { n }; }", "smc"),
             "n", 1);
}

TEST_F(Auto, ReportsAFaultThatEnumerationFinds) {
  const Finished finished = run("model { let rare ~ Bernoulli(1e-12); assert !rare, \"found\"; }");
  EXPECT_EQ(finished.status, 1);
  expectHas(finished.err, "found");
}

TEST_F(Auto, TakesChainsThatSuitTheCollapse) {
  expectMean(answer(kParameters, "pmmh", kNoMarginalising), "a", 1);
  expectMean(answer(kLongPath, "pgas", std::string(kNoMarginalising) + " --target-ess 2000"), "second", 0);
  const char* late = R"(model {
    let x = [sample(Normal(0, 1)) for _ in 0..10];
    factor -sum([(v - 3)^2 for v in x]);
    return { first: x[0] };
  })";
  expectMean(answer(late, "lmh"), "first", 2);
}

TEST_F(Auto, DistrustsWeightsWithAHeavyTail) { expectMean(answer(kHeavyWeights, "pmmh"), "a", 1 / 0.15); }

TEST_F(Auto, WeighsModesThatChainsCannotCross) {
  const char* model =
      "model { let m ~ Normal(1, 5); observe 9.0 ~ Normal(m * m, 0.01); return { up: m > 0 }; }";
  expectMean(answer(model, "smc"), "up", 1 / (1 + std::exp(-12.0 / 50)));
}

TEST_F(Auto, GrowsWhenEverySweepDies) {
  const std::string summary = answer("model { observe sample(Uniform(0, 1)) < 2e-5; }", "smc");
  EXPECT_LT(numberIn(summary, "log_evidence_se"), 0.1);
  EXPECT_NEAR(numberIn(summary, "log_evidence"), std::log(2e-5), 0.4);
  const Finished impossible = run("model { observe sample(Uniform(0, 1)) > 2; }");
  EXPECT_EQ(impossible.status, 1);
  expectHas(impossible.err, "every particle has weight zero");
}

TEST_F(Auto, KeepsToSmcForTracksAndJudgesThem) {
  const char* model = R"(model {
    let on ~ Bernoulli(0.002);
    observe true ~ Bernoulli(on ? 1 : 0.002);
    track seen = on;
  })";
  expectMean(answer(model, "smc"), "seen@0", 1 / 1.998);
}

TEST_F(Auto, RepeatsOnAnyThreadsAndByItsCommand) {
  for (const char* model : {kHeavyWeights, "model { let x ~ Laplace(0, 1); observe x > 3; return x; }"}) {
    const std::string first = run(model, "--json").out;
    EXPECT_EQ(variablesIn(output("shoal run m.ppl --seed 1 --json --threads 3 --max-time 600")),
              variablesIn(first));
    const size_t begin = first.find("shoal run");
    const std::string command = first.substr(begin, first.find('"', begin) - begin);
    expectHas(command, "--method");
    EXPECT_EQ(variablesIn(output(command)), variablesIn(first));
  }
}

TEST_F(Auto, UsesStatedEffortAsGiven) {
  const std::string few = answer(kHeavyWeights, "smc", "--particles 50");
  EXPECT_EQ(numberIn(few, "particles"), 50);
  EXPECT_EQ(numberIn(few, "repeat"), 1);
  const std::string chains = answer(kHeavyWeights, "pmmh", "--samples 30 --thin 2");
  EXPECT_EQ(numberIn(chains, "draws"), 30);
  EXPECT_EQ(numberIn(chains, "warmup"), 15);
  const char* plain = "model { return sample(Laplace(0, 1)); }";
  const std::string grown = answer(plain, "smc", "--particles 50 --target-ess 3000");
  EXPECT_EQ(numberIn(grown, "particles"), 50);
  EXPECT_GE(numberIn(grown, "ess"), 3000);
  EXPECT_GE(numberIn(answer(plain, "lmh", "--method lmh --target-ess 20000"), "ess"), 20000);
  EXPECT_EQ(run(plain, "--particles 50 --repeat 2 --target-ess 3000").status, 4);
}

TEST_F(Auto, NamesTheLineOfACollapseAndABetterCommand) {
  const std::string parameters =
      answer(kParameters, "smc", "--method smc --particles 300 --no-pass marginalize");
  expectHas(parameters, "`a` has collapsed");
  expectHas(parameters, "--no-pass marginalize --method pmmh");
  const std::string path = answer(kLongPath, "smc", "--particles=300 --no-pass marginalize");
  expectHas(path, "m.ppl:5: `first` has collapsed");
  expectHas(path, "try: shoal run m.ppl --seed 1 --threads 1 --json --no-pass marginalize --method pgas");
}

TEST_F(Auto, SizesANestedQuery) {
  // The prior is flat where the likelihood is, and a sweep of 500 would have about two useful particles.
  const std::string query = R"(infer(particles: auto) {
    let x ~ Uniform(-50, 50);
    observe 3.0 ~ Normal(x, 0.1);
    return x;
  })";
  const std::string summary = answer(
      "model { let d = " + query + "; return { m: mean(d), e: log_evidence(d) }; }", "smc", "--particles 1");
  EXPECT_NEAR(numberIn(summary, "mean", "m"), 3, 4 * 0.1 / std::sqrt(400));
  EXPECT_NEAR(numberIn(summary, "mean", "e"), std::log(0.01), 4 * 0.1);

  const std::string hopeless =
      "model {\n return sample(infer(particles: auto) { let x ~ Laplace(0, 1); observe 0.0 ~ Normal(x, "
      "1e-6); return x; });\n}";
  expectHas(answer(hopeless, "smc", "--particles 1"), "m.ppl:2: this query is unreliable");
  const char* shadowed =
      "model { let auto = 1; return variance(infer(particles: auto) { return sample(Laplace(0, 1)); }); }";
  EXPECT_EQ(numberIn(answer(shadowed, "smc", "--particles 1"), "mean"), 0);
}

}  // namespace
}  // namespace shoal::test
