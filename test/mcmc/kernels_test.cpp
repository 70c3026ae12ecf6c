// Each kernel leaves the posterior invariant with two or three particles, where a fault shows most.
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

class Kernel : public Chains, public testing::WithParamInterface<std::string> {
 protected:
  std::string chain(const std::string& model, int particles) const {
    const int samples = GetParam() == "lmh" ? 20'000 : GetParam() == "ipmcmc" ? 1500 : 3000;
    return run(model, format("--method {} --particles {} --samples {}", GetParam(), particles, samples));
  }

  void expectInvariant(const std::string& model, const std::vector<std::string>& names, int particles) const {
    expectMeans(chain(model, particles), enumerated(model, names));
  }
};

TEST_P(Kernel, KeepsAHiddenPath) {
  expectInvariant(R"(
    data ys: [real] = [1.1, -0.3, 0.9, 0.2, 1.4];
    model {
      var z = sample(Bernoulli(0.3));
      let first = z;
      var ones = 0;
      for y in ys {
        z ~ Bernoulli(z ? 0.8 : 0.25);
        ones += int(z);
        observe y ~ Normal(int(z), 0.6);
      }
      return { first, ones, last: z, ends: first && z };
    })",
                  {"first", "ones", "last", "ends"}, 2);
}

// The numbers of draws and of observations are random, and a `factor` is the only weight on some paths.
TEST_P(Kernel, CountsFactorsAndParticlesThatFinishEarly) {
  expectInvariant(R"(
    fn depth(room: int) -> int {
      if room == 0 || sample(Bernoulli(0.4)) { return 0; }
      observe 1 ~ Poisson(room);
      return 1 + depth(room - 1);
    }
    model {
      for t in 0..3 {
        if sample(Bernoulli(0.3)) { factor -1.5; return { stop: t, deep: 0 }; }
        factor 0.4 * t;
      }
      return { stop: 3, deep: depth(3) + depth(1) };
    })",
                  {"stop", "deep"}, 3);
}

// No change of a single draw keeps the constraint, and most sweeps die.
TEST_P(Kernel, RejectsSweepsInWhichEveryParticleDies) {
  expectInvariant(R"(
    model {
      let a ~ Categorical([1, 2, 3]);
      let b ~ DiscreteUniform(0, 2);
      observe a == b;
      observe 1 ~ Poisson(a + 1);
      return { a };
    })",
                  {"a"}, 2);
}

// An array of random length, a drawn function, a Delta, and a memory that a query fills.
TEST_P(Kernel, KeepsDrawsThatCannotBeScoredAgain) {
  expectInvariant(R"(
    model {
      let n ~ DiscreteUniform(1, 3);
      let bits ~ Iid(Bernoulli(0.4), n);
      let f ~ Choice([fn(k: int) => k + 1, fn(k: int) => 2 * k]);
      let x ~ Delta(f(count(bits)));
      observe 2 ~ Poisson(x + 0.5);
      let coin = mem(fn(k: int) => sample(Bernoulli(0.3)));
      let both = infer { let k ~ DiscreteUniform(0, 1); return coin(k); };
      observe true ~ Bernoulli(0.1 + 0.8 * mean(both));
      return { n, x, heads: coin(0) };
    })",
                  {"n", "x", "heads"}, 3);
}

// The level is Normal(0, 2) a priori, so the posterior is Gaussian. The atom at zero has odds of sqrt(2)
// e^-1/4.
TEST_P(Kernel, KeepsContinuousParametersAndAtoms) {
  const double odds = std::sqrt(2.0) * std::exp(-0.25);
  expectMeans(chain(R"(
    model {
      let mu ~ Normal(0, 1);
      var level ~ Normal(mu, 1);
      observe 1.5 ~ Normal(level, 1);
      let spike ~ Mixture([1, 1], [Delta(0.0), Normal(0, 1)]);
      observe 1.0 ~ Normal(spike, 1);
      return { mu, level, zero: spike == 0 };
    })",
                    3),
              {{"mu", 0.5}, {"level", 1}, {"zero", odds / (1 + odds)}});
}

// The estimate of one particle is the inner draw itself, so the outer model can observe it.
TEST_P(Kernel, KeepsTheRandomnessOfAQuery) {
  expectMeans(chain(R"(
    model {
      let c ~ Bernoulli(0.5);
      let inner = mean(infer(particles: 1) { return sample(Bernoulli(c ? 0.75 : 0.25)); });
      factor log(1 + 2 * inner);
      let d ~ Bernoulli(0.5);
      factor d ? 0.0 : -1.0;
      return { c, inner };
    })",
                    2),
              {{"c", 0.625}, {"inner", 0.75}});
}

INSTANTIATE_TEST_SUITE_P(Methods, Kernel, testing::ValuesIn(kChainMethods),
                         [](const auto& info) { return info.param; });

// Sweeps of three particles resample at some checkpoints and not at others, and some die.
TEST_F(Chains, PoolAnUnbiasedEvidenceUnderAdaptiveResampling) {
  const std::string model = R"(
    model {
      var k = 0;
      for t in 0..5 {
        k += int(sample(Bernoulli(0.5)));
        observe k < 4;
        observe t ~ Poisson(0.3 + k);
      }
      return k;
    })";
  const double exact = numberIn(run(model, "--method enumerate"), "log_evidence");
  for (const char* method : {"--method pimh --samples 10000", "--method smc --repeat 40000"}) {
    const std::string summary = run(model, format("{} --particles 3", method));
    const double error = numberIn(summary, "log_evidence_se");
    EXPECT_LT(error, 0.02);
    EXPECT_NEAR(numberIn(summary, "log_evidence"), exact, 4 * error) << method;
  }
}

// The posterior has a correlation of -0.9999, along which single changes would need millions of steps.
TEST_F(Chains, LmhMovesCorrelatedDrawsTogether) {
  const std::string summary = run(R"(model {
    let b = [sample(Normal(0, 1)) for _ in 0..2];
    observe 2.0 ~ Normal(b[0] + b[1], 0.01);
    return { first: b[0], square: b[0]^2 };
  })",
                                  "--method lmh --samples 2000 --thin 10 --warmup 10000");
  const double mean = 2 / 2.0001;
  expectMeans(summary, {{"first", mean}, {"square", mean * mean + 1 - 1 / 2.0001}}, 1000);
}

// A joint step may leave a support, or change which draws there are. E[u | weight u] = 2/3 on either side.
TEST_F(Chains, LmhMovesTogetherAcrossBranchesAndBounds) {
  const std::string summary = run(R"(model {
    let u ~ Uniform(0, 1);
    let g ~ Exponential(1);
    factor log(u);
    var extra = 0.0;
    if g > 1 { extra = sample(Uniform(0, u)); factor log(3); }
    return { u, far: g > 1, extra };
  })",
                                  "--method lmh --samples 10000 --thin 10 --warmup 2000");
  const double far = 3 / (2 + std::exp(1.0));
  expectMeans(summary, {{"u", 2.0 / 3}, {"far", far}, {"extra", far / 3}}, 5000);
}

}  // namespace
}  // namespace shoal::test
