// The walk over parameters, their transforms, and --fix.
#include <rapidcheck.h>

#include <numbers>

#include "rt/chains/transform.h"
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

double logNormal(double x, double variance) {
  return -0.5 * (x * x / variance + std::log(2 * std::numbers::pi * variance));
}

TEST(Transform, InvertsAndGivesItsDerivative) {
  EXPECT_TRUE(rc::check([] {
    const double u = *rc::gen::inRange(-800, 800) / 100.0;
    const rt::Transform transform{Constraint::Interval, *rc::gen::element(-HUGE_VAL, -3.0, 0.0),
                                  *rc::gen::element(0.5, 40.0, HUGE_VAL)};
    double logJacobian = 0;
    const auto at = [&](double coordinate) {
      std::span<const double> position(&coordinate, 1);
      logJacobian = 0;
      return transform.constrain(position, logJacobian);
    };
    const double slope = (at(u + 1e-4) - at(u - 1e-4)) / 2e-4;
    std::vector<double> back;
    transform.unconstrain(at(u), back);
    RC_ASSERT(std::abs(back[0] - u) < 1e-8);
    RC_ASSERT(std::abs(std::log(slope) - logJacobian) < 1e-5);
  }));
}

// A wrong Jacobian would move these means, which are conjugate or those of the prior.
TEST_F(Chains, WalkOverEveryKindOfSupport) {
  const std::string summary = run(R"(
    distribution Power(a: real) -> real {
      fn sample() -> real { return sample(Uniform(0, 1))^(1 / a); }
      fn logpdf(x: real) -> real { return x > 0 && x < 1 ? log(a) + (a - 1) * log(x) : -inf; }
    }
    model {
      let top ~ Gamma(3, 2);
      let inner ~ Uniform(0, top);
      let shares ~ Dirichlet([1, 2, 3]);
      let w ~ Wishart(5, [[1, 0.5], [0.5, 2]]);
      let below ~ Iid(Truncated(Normal(0, 1), -inf, 0), 2);
      let power ~ Power(3);
      observe 0 ~ Categorical(shares);
      return { top, inner, shares, w, below, power };
    })",
                                  "--method pmmh --samples 30000");
  EXPECT_EQ(numberIn(summary, "particles"), 1);
  expectMeans(summary, {{"top", 1.5},
                        {"inner", 0.75},
                        {"shares[0]", 2.0 / 7},
                        {"shares[2]", 3.0 / 7},
                        {"w[0][0]", 5},
                        {"w[1][0]", 2.5},
                        {"w[1][1]", 10},
                        {"below[1]", -std::sqrt(2 / std::numbers::pi)},
                        {"power", 0.75}});
}

// Half of each prior lies closer to a bound than a real can show.
TEST_F(Chains, ReachTheMassThatRoundsToABound) {
  const std::string model = R"(model {
    let share ~ Beta(0.001, 0.001);
    let vague ~ Gamma(0.001, 1);
    return { upper: share > 0.5, visible: vague > 1e-100 };
  })";
  for (const char* method : {"pmmh", "lmh"})
    expectMeans(run(model, format("--method {} --samples 20000", method)),
                {{"upper", 0.5}, {"visible", 0.2052}});
}

TEST_F(Chains, RaiseNothingThatOnlyADeadParticleWouldReach) {
  const std::string model =
      "model { let s ~ Uniform(-1, 1); observe s > 0; let x ~ Normal(sqrt(s), 1); return { s, x }; }";
  expectMeans(run(model, "--method pmmh --samples 8000"), {{"s", 0.5}, {"x", 2.0 / 3}});
  write("bad.ppl", "model { let s ~ Uniform(-1, 1);\nlet x ~ Normal(0, s); return x; }");
  expectFailure("shoal run bad.ppl --method pmmh --seed 1", 1, "bad.ppl:2:9: error: Normal needs a positive");
}

// Each step adds 0.364 / N to the variance of the log likelihood, when mu is 0.
TEST_F(Chains, ChooseParticlesForTheNoiseOfTheLikelihood) {
  const std::string summary = run(R"(
    model {
      let mu ~ Normal(0, 0.01);
      for t in 0..400 { observe 1.0 ~ Normal(sample(Normal(mu, 1)), 1); resample; }
      return mu;
    })",
                                  "--method pmmh --samples 8 --warmup 8 --chains 1");
  const double best = 400 * 0.364 / 1.44;
  EXPECT_GT(numberIn(summary, "particles"), best / 2);
  EXPECT_LT(numberIn(summary, "particles"), best * 3);
}

const std::string kTwoLevels = R"(model {
  let shift ~ DiscreteUniform(0, 3);
  let mu ~ Normal(0, 1);
  let nu ~ Normal(mu, 1);
  var free ~ Bernoulli(0.5);
  let after ~ Bernoulli(free ? 0.5 : 0.25);  // shoal: ignore
  observe 2.0 ~ Normal(nu + shift, 1);
  return { mu, nu };
})";

TEST_F(Chains, FixAnySubsetUnderEveryMethod) {
  for (const std::string& method : kChainMethods)
    expectMeans(run(kTwoLevels, format("--method {} --fix mu=3 --fix shift=1 --samples 3000", method)),
                {{"nu", 2}});
  const std::string sweeps = run(kTwoLevels, "--fix mu=3 --fix shift=1 --repeat 20");
  EXPECT_NEAR(numberIn(sweeps, "log_evidence"), logNormal(2, 2), 5 * numberIn(sweeps, "log_evidence_se"));
  EXPECT_NE(sweeps.find("\"warnings\": []"), std::string::npos);
  EXPECT_NEAR(
      numberIn(run(kTwoLevels, "--method enumerate --fix mu=3 --fix nu=0.5 --fix shift=1"), "log_evidence"),
      logNormal(0.5, 1), 1e-9);
}

TEST_F(Chains, RefuseToFixWhatIsNoParameter) {
  write("m.ppl", kTwoLevels);
  expectFailure("shoal run m.ppl --fix after=true", 1,
                "m.ppl:6:15: error: --fix: `after` is not a parameter");
  expectFailure("shoal run m.ppl --fix free=true", 1, "its parameters are `shift`, `mu`");
  expectFailure("shoal run m.ppl --fix shift=0.5", 1, "--fix shift:1:1: error");
  expectFailure("shoal run m.ppl --fix mu", 2, "NAME=JSON");
}

}  // namespace
}  // namespace shoal::test
