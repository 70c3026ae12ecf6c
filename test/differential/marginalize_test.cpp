// Compares marginalised programs with plain sampling and with exact answers. SHOAL_PROGRAMS=FIRST:COUNT
// chooses others than the usual few.
#include <cmath>

#include "support/format.h"
#include "test/cli/shell.h"
#include "test/differential/conjugate.h"
#include "test/differential/seeds.h"

namespace shoal::test {
namespace {

constexpr double kErrors = 6;  // standard errors

class Marginalized : public Shell, public testing::WithParamInterface<int> {
 protected:
  void use(const std::string& program) { write("random.ppl", program_ = program); }

  std::string run(const std::string& options) const {
    return output("SHOAL_VERIFY=1 shoal run random.ppl --seed 1 --json --method smc --threads 1 " + options);
  }

  void expectSameAsPlain() const {
    const std::string on = run("--particles 2000 --repeat 24");
    const std::string off = run("--particles 2000 --repeat 24 --no-pass marginalize");
    EXPECT_NEAR(
        numberIn(on, "log_evidence"), numberIn(off, "log_evidence"),
        kErrors * std::hypot(numberIn(on, "log_evidence_se"), numberIn(off, "log_evidence_se")) + 1e-9);
    for (const char* name : {"a", "b"}) {
      const double error = numberIn(off, "sd", name) *
                           std::sqrt(1 / numberIn(on, "ess", name) + 1 / numberIn(off, "ess", name));
      EXPECT_NEAR(numberIn(on, "mean", name), numberIn(off, "mean", name), kErrors * error + 1e-9) << name;
      // Twice the error of the mean bounds that of the sd, up to a kurtosis of 17.
      EXPECT_NEAR(numberIn(on, "sd", name), numberIn(off, "sd", name), 2 * kErrors * error + 1e-9) << name;
    }
  }

  void TearDown() override {
    if (HasFailure()) ADD_FAILURE() << program_;
  }

 private:
  std::string program_;
};

class Scales : public Marginalized {};
class Vectors : public Marginalized {};
using Rule = Marginalized;
using Travelling = Marginalized;
using Linear = Marginalized;

TEST_P(Rule, FiresAndAgreesWithPlainSampling) {
  use(randomConjugate(GetParam()));
  const std::string notes = output("shoal explain random.ppl");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "weighed exactly", notes);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "drawn from the predictive", notes);
  expectSameAsPlain();
}

TEST_P(Travelling, AgreesWithPlainSampling) {
  use(randomConjugate(kConjugatePairs + GetParam()));
  expectSameAsPlain();
}

// A mean meets children with its own variance, with another's and with a plain one, and is read on the way.
TEST_F(Scales, MeansWithScalesOfTheirOwnAgreeWithPlainSampling) {
  use(R"(data n: int = 3;
model {
  var variances = fill(n, 0.8);
  for k in 1..n { variances[k] ~ InvGamma(6, 2 + 3 * k); }
  let means = [sample(Normal(k, 1.5 * sqrt(variances[k]))) for k in 0..n];
  var b = 0.0;
  for t in 0..2 * n {
    let k ~ DiscreteUniform(0, n - 1);
    let sd = sqrt(variances[sample(Bernoulli(0.2)) ? 1 : k]);
    observe 0.5 * t ~ Normal(0.3 + 0.8 * means[k], sd);
    if t == 1 { b += tanh(sample(Normal(means[k], 2 * sd))); }
    if t == 3 { b += tanh(means[k]); }
  }
  return { a: means[2] + log(variances[2]), b };
})");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "linear-Gaussian and gamma-normal",
                      output("shoal explain random.ppl"));
  expectSameAsPlain();
}

// The children are vectors and numbers, observed and drawn, and one takes its mean from two centres.
TEST_F(Vectors, CentresAtARandomIndexAgreeWithPlainSampling) {
  use(R"(data n: int = 3;
let noise = [[0.7, -0.4], [-0.4, 0.6]];
model {
  let centres = [sample(MvNormal([0.5 * k, 0], [[1.0, 0.5], [0.5, 0.8]])) for k in 0..n];
  var b = 0.0;
  for t in 0..n + 1 {
    let k ~ DiscreteUniform(0, n - 1);
    observe [0.4 * t, 0.5] ~ MvNormal(t == 2 ? [centres[k][1], centres[0][0]] : 0.8 * centres[k] + 0.1, noise);
    observe 0.3 ~ Normal(2 * centres[k][0] + 1, 1.5);
    if t == 0 { b += tanh(product(sample(MvNormal(centres[k], noise)))); }
    if t == 1 { b += tanh(centres[k][0]); }
  }
  return { a: tanh(centres[0][0]) - tanh(centres[0][1]) + centres[1][1], b };
})");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "a table of Gaussian vectors",
                      output("shoal explain random.ppl"));
  expectSameAsPlain();
}

TEST_P(Linear, AgreesWithAKalmanFilter) {
  constexpr int kParticles = 4000;
  const LinearProgram program = randomLinear(GetParam(), false);
  use(program.source);
  const std::string summary = run(format("--particles {}", kParticles));
  const double error = kErrors * program.sd / std::sqrt(kParticles) + 1e-7;
  EXPECT_NEAR(numberIn(summary, "log_evidence"), program.logEvidence, 1e-6);
  EXPECT_NEAR(numberIn(summary, "mean", "a"), program.mean, error);
  EXPECT_NEAR(numberIn(summary, "sd", "a"), program.sd, error);

  // Each particle then has a store of its own, and a path is smoothed by other code.
  constexpr int kFewer = 100;
  use(randomLinear(GetParam(), true).source);
  const std::string branching = run(format("--particles {}", kFewer));
  EXPECT_NEAR(numberIn(branching, "log_evidence"), program.logEvidence, 1e-6);
  for (const char* name : {"a", "b"}) {
    const double spread =
        kErrors * numberIn(summary, "sd", name) * std::sqrt(1.0 / kFewer + 1.0 / kParticles) + 1e-7;
    EXPECT_NEAR(numberIn(branching, "mean", name), numberIn(summary, "mean", name), spread) << name;
    EXPECT_NEAR(numberIn(branching, "sd", name), numberIn(summary, "sd", name), spread) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Pairs, Rule, testing::Range(0, kConjugatePairs), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seeds, Travelling, seeds(15), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seeds, Linear, seeds(6), testing::PrintToStringParamName());

}  // namespace
}  // namespace shoal::test
