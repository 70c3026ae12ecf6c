// Ancestor sampling without replay, where a series remembers more than one step's draws.
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

class Markov : public Chains {
 protected:
  // `how` is a part of what `explain` says.
  void expectFastAndExact(const std::string& model, const std::string& how, const Means& exact) const {
    expectMeans(run(model, "--method pgas --particles 2 --samples 10000"), exact, 500);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, how, output("shoal explain m.ppl --method pgas " + options));
  }
};

// A state matters most two steps later, so a score that stopped after one would be wrong.
TEST_F(Markov, OfOrderTwo) {
  const std::string model = R"(
    data ys: [real] = [0.9, 0.1, 0.2, 0.8, 1.0, 0.4];
    model {
      var z = fill(len(ys), 0);
      for t in 0..len(ys) {
        z[t] ~ Binomial(1, t < 2 ? 0.5 : 0.1 + 0.1 * z[t - 1] + 0.7 * z[t - 2]);
        observe ys[t] ~ Normal(z[t], 0.6);
      }
      return { a: z[0], b: z[1], c: z[2], same: z[0] == z[2], later: z[1] == z[3] };
    })";
  expectFastAndExact(model, "density of 2 steps", enumerated(model, {"a", "b", "c", "same", "later"}));
}

TEST_F(Markov, InCountsThatChangeByDraws) {
  const std::string model = R"(
    data days: int = 3;
    model {
      var well = 3;
      var ill = 1;
      var early = 0;
      for t in 0..days {
        let new ~ Binomial(well, 0.1 + 0.15 * ill);
        ill += new - sample(Binomial(ill, 0.4));
        well -= new;
        if t == 0 { early = ill; }
        observe 1.2 ~ Normal(new + 0.3 * ill, 0.6);
      }
      return { well, ill, early };
    })";
  expectFastAndExact(model, "one step's density;", enumerated(model, {"well", "ill", "early"}));
}

// The observations have the covariance [[5, 2], [2, 6]], and the states [[4, 2], [2, 5]].
TEST_F(Markov, InARealWithScaledNoise) {
  const std::string model = R"(
    data ys: [real] = [1, 3];
    model {
      var x = 0.0;
      var path: [real] = [];
      for y in ys {
        let noise ~ Normal(0, 1);
        x = 0.5 * x - 2 * noise;
        push(path, x);
        observe y ~ Normal(x, 1);
      }
      return { first: path[0], x, product: path[0] * x };
    })";
  expectFastAndExact(model, "one step's density;", {{"first", 1}, {"x", 2.5}, {"product", 2.5 + 1.0 / 13}});
}

// The noise is lost in so large a sum, and nothing else bears on its scale.
TEST_F(Markov, InARealThatRoundsItsNoiseAway) {
  const std::string model = R"(
    model {
      let scale ~ Uniform(1, 2);
      var x = 1e20;
      for t in 0..5 {
        x += sample(Normal(0, scale));
        observe 20.0 ~ Normal(log(x) / log(10), 1);
      }
      return { scale };
    })";
  expectFastAndExact(model, "one step's density;", {{"scale", 1.5}});
}

// Given the states, so little noise would pin the drift.
TEST_F(Markov, LeavesASumThatAParameterEnters) {
  const std::string model = R"(
    data ys: [real] = [1, 1, 1];
    model {
      let drift ~ Normal(0, 1);
      var x = 0.0;
      for y in ys {
        x += drift + sample(Normal(0, 1e-6));
        observe y ~ Normal(x, 1);
      }
      return { drift };
    })";
  expectFastAndExact(model, "not proved Markov", {{"drift", 0.4}});
}

// The parity is matched, and the other state is forgotten only after a step.
TEST_F(Markov, InOneStateAndAmongParticlesThatShareAnother) {
  const std::string model = R"(
    data steps: int = 5;
    model {
      var odd = false;
      var z = false;
      var path: [bool] = [];
      for t in 0..steps {
        z ~ Bernoulli(z ? 0.85 : 0.15);
        odd = odd != z;
        push(path, z);
        factor odd == (t % 3 == 0) ? 0.7 : -0.7;
      }
      return { a: path[0], b: path[1], c: path[2], odd, same: path[1] == path[2] };
    })";
  expectFastAndExact(model, "step's density among", enumerated(model, {"a", "b", "c", "odd", "same"}));
}

// The number of a step's draws is random, and depends on the state.
TEST_F(Markov, AmongParticlesWithOneDiscreteState) {
  const std::string model = R"(
    model {
      var size = 1;
      var early = 0;
      for t in 0..3 {
        for _ in 0..min(size + 1, 2) { size += sample(Bernoulli(1 / (1 + size))) ? 1 : -1; }
        if t == 0 { early = size; }
        observe 1.0 + t ~ Normal(size, 1);
      }
      return { size, early };
    })";
  expectFastAndExact(model, "sampled among the particles", enumerated(model, {"size", "early"}));
}

TEST_F(Markov, UnderADiscreteParameterThatChoosesTheCall) {
  const std::string model = R"(
    data ys: [real] = [0.9, 0.2, 1.0, 0.8];
    fn follow(stay: real) -> bool {
      var z = false;
      for y in ys {
        z ~ Bernoulli(z ? stay : 1 - stay);
        observe y ~ Normal(real(z), 0.5);
      }
      return z;
    }
    model {
      let kind ~ DiscreteUniform(0, 2);
      let last = kind == 0 ? follow(0.9) : kind == 1 ? follow(0.3) : follow(1 / kind);
      return { kind, last, both: kind == 0 && last };
    })";
  expectFastAndExact(model, "density among the particles", enumerated(model, {"kind", "last", "both"}));
}

}  // namespace
}  // namespace shoal::test
