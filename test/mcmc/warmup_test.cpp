// A default warm-up must find the bulk of the posterior and its shape, from wherever the prior starts it.
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

// The precision is Gamma(24.501, 625.001), whose mean follows.
const std::string kVague = R"(model {
  let mu ~ Normal(0, 1e6);
  let precision ~ Gamma(0.001, 0.001);
  observe [i % 2 == 0 ? 9995 : 10005 for i in 0..50] ~ Normal(mu, 1 / sqrt(precision));
  return { mu, precision };
})";

TEST_F(Chains, WarmUpFromVaguePriors) {
  for (const char* method : {"pmmh", "pg", "lmh --samples 4000"})
    expectMeans(run(kVague, format("--method {}", method)), {{"mu", 10000}, {"precision", 24.501 / 625.001}},
                400);
}

// Each sum is known far less well than its next term, so neighbours correlate almost perfectly.
TEST_F(Chains, LearnThirteenUnlikeScalesAndTheirCorrelations) {
  const std::string model = R"(model {
    let b ~ Iid(Normal(0, 1e7), 13);
    for i in 0..13 { observe 100.0 ~ Normal(i == 0 ? b[0] : b[i] - b[i - 1], 10^(3 - i / 2)); }
    return { first: b[0], last: b[12], gap: b[12] - b[11] };
  })";
  for (const char* method : {"pmmh", "pgas"}) {
    const std::string summary = run(model, format("--method {}", method));
    expectMeans(summary, {{"first", 100}, {"last", 1300}, {"gap", 100}}, 1000);
    EXPECT_NEAR(numberIn(summary, "sd", "first"), 1000, 100);
    EXPECT_NEAR(numberIn(summary, "sd", "gap"), 1e-3, 1e-4);
  }
}

// The data correlate by 0.9998. The mean is their sums of products, with the prior's, over 23.
TEST_F(Chains, LearnANearlySingularCovariance) {
  const std::string model = R"(model {
    let s ~ InvWishart(6, [[1, 0], [0, 1]]);
    for i in 0..20 { observe [100.0, i % 2 == 0 ? 98.0 : 102.0] ~ MvNormal([0, 0], s); }
    return { s };
  })";
  expectMeans(run(model, "--method pmmh"), {{"s[0][0]", 200'001.0 / 23}, {"s[1][0]", 200'000.0 / 23}}, 1000);
}

// Nearly half of the prior overflows the rate, which is Gamma(1000, 2) under so level a prior.
TEST_F(Chains, StartWhereTheModelDoesNotOverflow) {
  const std::string model =
      "model { let a ~ Normal(0, 1e4); observe [490, 510] ~ Poisson(exp(a)); return { rate: exp(a) }; }";
  expectMeans(run(model, "--method pmmh"), {{"rate", 500}}, 400);
}

// The observations are independent, with a variance of 2.
TEST_F(Chains, WarmUpThroughANoisyLikelihood) {
  const std::string model = R"(model {
    let level ~ Normal(0, 1e5);
    let slope ~ Normal(0, 1e3);
    for t in 0..20 { observe 5000 + 3 * t ~ Normal(sample(Normal(level + slope * t, 1)), 1); resample; }
    return { level, slope };
  })";
  for (const char* method : {"pmmh", "pgas"})
    expectMeans(run(model, format("--method {}", method)), {{"level", 5000}, {"slope", 3}}, 200);
}

// The density has no greatest value, and an optimiser would end in the funnel's neck.
TEST_F(Chains, StayOutOfTheNeckOfAFunnel) {
  const std::string model = R"(model {
    let v ~ Normal(0, 3);
    let x ~ Iid(Normal(0, exp(v / 2)), 9);
    return { v };
  })";
  EXPECT_NEAR(numberIn(run(model, "--method pmmh --chains 16 --samples 10 --warmup 250"), "mean", "v"), 0,
              4.5 * 3 / std::sqrt(16));
}

}  // namespace
}  // namespace shoal::test
