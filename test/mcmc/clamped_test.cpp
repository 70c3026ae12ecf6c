// A draw that underflows or overflows stands for all the mass beyond it, and must be weighed as that mass.
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

// Below 1e-100 the distribution function of a Gamma(a, 1) is x^a / Gamma(a + 1).
double shareBelow(double shape) { return std::pow(1e-100, shape) / std::tgamma(shape + 1); }

const std::string kOwn = R"(
  distribution Own(a: real) -> real {
    fn sample() -> real { return sample(Gamma(a, 1)); }
    fn logpdf(x: real) -> real { return logpdf(Gamma(a, 1), x); }
    fn lower() -> real { return 0; }
  })";

TEST_F(Chains, CorrectAProposalThatRoundsToABound) {
  struct Case {
    const char *target, *proposal, *event;
    double probability;
  };
  const Case cases[] = {
      {"Beta(0.01, 0.01)", "Beta(0.005, 0.005)", "x > 0.5", 0.5},
      {"Gamma(0.002, 1)", "ChiSquare(0.002)", "x < 1e-100", shareBelow(0.002)},
      {"Own(0.002)", "Own(0.001)", "x < 1e-100", shareBelow(0.002)},
      {"InvGamma(0.002, 1)", "InvGamma(0.001, 1)", "x > 1e100", shareBelow(0.002)},
      {"LogNormal(0, 500)", "LogNormal(100, 1000)", "x > 1", 0.5},
      {"Weibull(0.002, 1)", "Weibull(0.001, 1)", "x > 1", std::exp(-1)},
      {"Pareto(1, 0.002)", "Pareto(1, 0.001)", "x > 1e100", std::pow(1e-100, 0.002)},
      {"Mixture([1, 1], [Gamma(0.001, 1), Gamma(0.003, 1)])", "Truncated(Gamma(0.001, 1), 0, 50)",
       "x < 1e-100", (shareBelow(0.001) + shareBelow(0.003)) / 2},
      {"Iid(Beta(0.01, 0.03), 2)", "Iid(Beta(0.005, 0.01), 2)", "x[1] > 0.5", 0.25},
      {"Dirichlet([0.002, 0.001, 0.001])", "Dirichlet([0.001, 0.001, 0.001])", "x[0] > 0.5", 0.5}};
  for (const Case& each : cases) {
    SCOPED_TRACE(each.target);
    const std::string model = format("{}\nmodel {{ let x ~ {} via {}; return {{ p: {} }}; }}", kOwn,
                                     each.target, each.proposal, each.event);
    const std::string summary = run(model, "--method importance --particles 20000");
    expectMeans(summary, {{"p", each.probability}}, 5000);
    EXPECT_NEAR(numberIn(summary, "log_evidence"), 0, 0.03);
  }
}

// Nothing is observed, so the shape keeps its prior however the others are rescored.
TEST_F(Chains, RescoreDrawsThatRoundToABound) {
  const std::string model = R"(model {
    let a ~ Uniform(0.0002, 0.002);
    let shares ~ Dirichlet([a, a]);
    let both ~ Iid(Beta(10 * a, 10 * a), 2);
    var late ~ Gamma(a, 1);
    return { a, first: shares[0] > 0.5, upper: both[0] > 0.5, low: late < 1e-300 };
  })";
  const double low = (std::pow(1e-300, 0.0002) - std::pow(1e-300, 0.002)) / (0.0018 * 300 * std::log(10));
  for (const char* method :
       {"lmh --samples 40000", "pmmh --samples 5000", "pgas --particles 3 --samples 3000"})
    expectMeans(run(model, format("--method {}", method)),
                {{"a", 0.0011}, {"first", 0.5}, {"upper", 0.5}, {"low", low}}, 200);
}

// The first share is Beta(0.002, 0.002), which has almost half of its mass near 0.
TEST_F(Chains, WalkOverASparseDirichlet) {
  const std::string model = R"(model {
    let shares ~ Dirichlet([0.002, 0.001, 0.001]);
    return { most: shares[0] > 0.5, none: shares[0] < 1e-300 };
  })";
  expectMeans(run(model, "--method pmmh --samples 10000"),
              {{"most", 0.5}, {"none", std::pow(1e-300, 0.002) / 2}}, 1000);
}

// The last share is Beta(0.005, 3.025), whose logarithm spreads over hundreds while the first two are tied.
TEST_F(Chains, WalkOverTheUnseenSharesOfASparseDirichlet) {
  const std::string model = R"(model {
    let shares ~ Dirichlet(fill(6, 0.005));
    observe [0, 1, 1] ~ Categorical(shares);
    return { first: shares[0], none: shares[5] < 1e-200 };
  })";
  expectMeans(run(model, "--method pmmh --samples 4000"), {{"first", 1.005 / 3.03}, {"none", 0.1008}}, 400);
}

TEST_F(Chains, EnumerateAFiniteDrawWhateverItsProposal) {
  const std::string summary = run(R"(
    fn few() -> int { let k ~ Binomial(3, 0.5) via Poisson(2); return k; }
    model { let n ~ DiscreteUniform(0, 4) via Geometric(0.3); return { n, k: few(), inner: mean(infer { return few(); }) }; })",
                                  "--method enumerate");
  EXPECT_NEAR(numberIn(summary, "log_evidence"), 0, 1e-12);
  for (const auto& [name, mean] : Means{{"n", 2}, {"k", 1.5}, {"inner", 1.5}})
    EXPECT_NEAR(numberIn(summary, "mean", name), mean, 1e-12);
  expectMeans(output("shoal run m.ppl --method importance --seed 1 --json"), {{"n", 2}, {"k", 1.5}});
}

}  // namespace
}  // namespace shoal::test
