// Conditional SMC where the weights are uneven enough that two or three particles resample, and both ways of
// sampling ancestors.
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

class Conditional : public Chains {
 protected:
  bool isMarkov(const std::string& model) const {
    write("m.ppl", model);
    return output(format("shoal emit m.ppl --method pgas --stage conditional {}", options))
               .find("rehearsal") != std::string::npos;
  }

  void expectInvariant(const std::string& model, const std::vector<std::string>& names) const {
    const Means exact = enumerated(model, names);
    for (const char* effort : {"pg --particles 3 --samples 15000", "pgas --particles 2 --samples 10000",
                               "ipmcmc --particles 3 --samples 4000"}) {
      SCOPED_TRACE(effort);
      expectMeans(run(model, format("--method {}", effort)), exact, 500);
    }
  }
};

// A step observes the state before it too, draws under a branch, and can kill.
TEST_F(Conditional, KeepsAMarkovPath) {
  const std::string model = R"(
    data ys: [real] = [1.9, 0.3, 2.2, 1.1];
    model {
      var z ~ Categorical([3, 2, 1]);
      var path: [int] = [];
      for t in 0..len(ys) {
        let before = z;
        if t > 0 {
          if sample(Bernoulli(0.2 + 0.3 * z)) { z ~ Binomial(2, 0.2 + 0.3 * z); } else { z ~ DiscreteUniform(0, z); }
        }
        push(path, z);
        observe ys[t] ~ Normal(z + 0.3 * before, 0.7);
        observe z + before < 4;
      }
      return { a: path[0], b: path[1], c: path[2], d: z, same: path[1] == path[2] };
    })";
  EXPECT_TRUE(isMarkov(model));
  expectInvariant(model, {"a", "b", "c", "d", "same"});
}

TEST_F(Conditional, KeepsMarkovSeriesOfArraysInsideAnother) {
  const std::string model = R"(
    data panel: [[int]] = [[2, 0], [1, 2]];
    model {
      var total = 0;
      var last = false;
      for ys in panel {
        var bits ~ Iid(Bernoulli(last ? 0.8 : 0.3), 2);
        for y in ys {
          bits ~ Iid(Bernoulli(0.15 + 0.35 * count(bits)), 2);
          total += count(bits);
          observe y ~ Normal(count(bits), 0.6);
        }
        last = bits[0];
      }
      return { total, last };
    })";
  EXPECT_TRUE(isMarkov(model));
  expectInvariant(model, {"total", "last"});
}

// The last observation depends on the first draw, so a score that stopped early would be wrong.
TEST_F(Conditional, ReplaysAllOfALongMemory) {
  const std::string model = R"(
    data ys: [real] = [0.8, 0.9, 2.4, 2.1];
    model {
      var first = sample(Bernoulli(0.5));
      var k = int(first);
      for y in ys {
        let up ~ Bernoulli(k % 2 == 0 ? 0.7 : 0.2) via Bernoulli(0.5);
        k += int(up);
        observe y ~ Normal(k, 0.6);
      }
      factor first == (k == 2) ? 0.0 : -2.0;
      return { first, k };
    })";
  EXPECT_FALSE(isMarkov(model));
  expectInvariant(model, {"first", "k"});
}

// There are more checkpoints than a sweep of two particles tries joins at.
TEST_F(Conditional, JoinsAtSomeCheckpointsOfALongSeries) {
  const std::string model = R"(
    model {
      var x = 0.0;
      var path: [real] = [];
      for t in 0..13 {
        x = 0.7 * x + real(sample(Bernoulli(x > 1 ? 0.8 : 0.3)));
        push(path, x);
        observe 1.5 + sin(t) ~ Normal(x, 1.2);
      }
      return { early: path[1], middle: path[6], x };
    })";
  EXPECT_FALSE(isMarkov(model));
  expectMeans(run(model, "--method pgas --particles 2 --samples 10000"),
              enumerated(model, {"early", "middle", "x"}), 500);
}

// Lineages with unequal early weights survive side by side, and a join must not count those weights twice.
TEST_F(Conditional, ScoresOnlyTheFutureOfAnAncestor) {
  expectInvariant(R"(
    model {
      var a = sample(Bernoulli(0.5));
      factor a ? 0.0 : -1.5;
      var k = int(a);
      for t in 0..4 {
        let up ~ Bernoulli(a ? 0.2 : 0.8);
        k += int(up);
        factor up == a ? 0.7 : 0.0;
      }
      factor a == (k > 2) ? 2.0 : 0.0;
      return { a, k };
    })",
                  {"a", "k"});
}

// A join can lack a draw, have one too many, or ask a memory for a key that the other half has drawn.
TEST_F(Conditional, RejectsAncestorsWhoseRunsMakeOtherDraws) {
  expectInvariant(R"(
    model {
      let coin = mem(fn(k: int) => sample(Bernoulli(0.4)));
      var steps = 0;
      var heads = 0;
      while steps < 4 && sample(Bernoulli(heads > 0 ? 0.6 : 0.85)) {
        steps += 1;
        let up = coin(sample(DiscreteUniform(0, 1)));
        heads += int(up);
        factor up == (steps % 2 == 0) ? 0.7 : -1.2;
        resample;
      }
      return { steps, heads };
    })",
                  {"steps", "heads"});
}

// At the second checkpoint nearly all the particles descend from the retained one, whose first draw is the
// only good one. If they repeated its second draw too, that could never change.
TEST_F(Conditional, GivesTheRetainedParticlesOffspringTheirOwnDraws) {
  const std::string model = R"(
    model {
      var key ~ DiscreteUniform(0, 199);
      observe key == 7;
      var x ~ Normal(0, 1);
      observe 1.0 ~ Normal(x, 1);
      return { x };
    })";
  for (const char* method : {"pg", "pgas", "ipmcmc"})
    expectMeans(run(model, format("--method {} --particles 8 --samples 1000", method)), {{"x", 0.5}}, 1500);
}

// A sweep cannot reach back to the first draw of so long a series.
TEST_F(Conditional, UpdatesDiscreteAndContinuousParametersGivenTheTrace) {
  const std::string model = R"(
    model {
      let k ~ DiscreteUniform(0, 3);
      let mu ~ Normal(0, 1);
      observe 2 ~ Poisson(k + 1);
      observe 1.0 ~ Normal(mu, 1);
      for t in 0..60 { observe 2.0 ~ Normal(sample(Normal(0, 1)), 0.3); }
      return { k, mu };
    })";
  double mass = 0, moment = 0;
  for (int k = 0; k <= 3; ++k) {
    const double likelihood = (k + 1) * (k + 1) * std::exp(-k);
    mass += likelihood;
    moment += k * likelihood;
  }
  expectMeans(run(model, "--method pg --particles 4 --samples 1000"), {{"k", moment / mass}, {"mu", 0.5}});
}

// The later observations add the inverse of the golden ratio to the first state's precision. The series
// is long enough for the log to drop extinct lineages.
TEST_F(Conditional, MixesTheStartOfALongSeriesWhateverTheThreads) {
  const std::string model = R"(
    model {
      var x ~ Normal(1, 1);
      let first = x;
      observe 0.0 ~ Normal(x, 1);
      for t in 0..1000 { x ~ Normal(x, 1); observe 0.0 ~ Normal(x, 1); }
      return { first };
    })";
  const double ahead = 2 / (1 + std::sqrt(5.0));
  expectMeans(run(model, "--method pgas --particles 300 --samples 100 --warmup 5 --chains 2"),
              {{"first", 1 / (2 + ahead)}}, 100);
  for (const char* method : {"pgas", "ipmcmc"}) {
    const auto result = [&](int threads) {
      return numberIn(output(format("shoal run m.ppl --json --seed 1 --method {} --particles 5 --samples 20 "
                                    "--chains 2 --threads {} {}",
                                    method, threads, options)),
                      "mean", "first");
    };
    EXPECT_EQ(result(1), result(4)) << method;
  }
}

// Most of these draws underflow to where the density has a pole.
TEST_F(Conditional, RetainsDrawsAtAPole) {
  const std::string model = R"(
    model {
      var tiny = 0;
      for t in 0..3 {
        let shares ~ Dirichlet([0.001, 0.001]);
        tiny += int(min(shares[0], shares[1]) < 1e-300);
        observe 1 ~ Poisson(1 + shares[0]);
      }
      return { tiny };
    })";
  for (const char* method : {"pg", "pgas"})
    expectMeans(run(model, format("--method {} --particles 3", method)),
                {{"tiny", 3 * std::pow(1e-300, 0.001)}});
}

}  // namespace
}  // namespace shoal::test
