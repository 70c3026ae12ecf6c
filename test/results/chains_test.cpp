#include "rt/summary/chains.h"

#include <gtest/gtest.h>

#include <cmath>

#include "test/results/made.h"

namespace shoal::rt::made {
namespace {

// Autoregressions with uniform noise. Chain k is stretched by 1 + k * spread, and moved by k * shift.
struct Recipe {
  size_t chains;
  size_t length;
  double correlation;
  double shift;
  double spread;
  bool floored;

  std::vector<std::vector<double>> make() const {
    uint64_t state = 0;
    std::vector<std::vector<double>> all(chains);
    for (size_t k = 0; k < chains; ++k) {
      double x = 0;
      for (size_t i = 0; i < length; ++i) {
        x = correlation * x + double(mix(state += kSlotStride) >> 11) * 0x1p-53 - 0.5;
        const double value = x * (1 + spread * double(k)) + shift * double(k);
        all[k].push_back(floored ? std::floor(value) : value);
      }
    }
    return all;
  }
};

// The figures are ArviZ 1.3.0's rhat, and its ess by the methods "bulk" and "mean", on the same draws.
TEST(Diagnostics, MatchArviZ) {
  const std::vector<std::pair<Recipe, ChainDiagnostics>> cases{
      {{4, 1000, 0, 0, 0, false}, {1.00012427579, 3986.77422715, 4016.08264496}},
      {{4, 1001, 0.9, 0, 0, false}, {1.00965849206, 232.761759038, 234.910982909}},
      {{4, 500, 0.5, 0.2, 0, false}, {1.25711124352, 12.1530306744, 12.0464468976}},
      {{3, 400, 0.3, 0, 1, false}, {1.18356331787, 772.464642949, 770.867830577}},
      {{4, 4000, 0.998, 0, 0, false}, {1.33178943761, 10.2653427543, 9.69818782604}},
      {{4, 600, 0.95, 0, 0, true}, {1.07382322666, 42.0978797589, 41.7858900494}},
      {{2, 300, -0.7, 0, 0, false}, {0.998930443254, 1666.89075023, 1666.89075023}},
      {{2, 9, 0.5, 0, 0, false}, {1.269637099, 19.2659197225, 19.2659197225}}};
  ChainDiagnoser diagnoser;
  for (const auto& [recipe, expected] : cases) {
    SCOPED_TRACE(recipe.length);
    const ChainDiagnostics found = diagnoser.diagnose(recipe.make());
    EXPECT_NEAR(found.rHat, expected.rHat, 1e-8);
    EXPECT_NEAR(found.bulkEss / expected.bulkEss, 1, 1e-8);
    EXPECT_NEAR(found.meanEss / expected.meanEss, 1, 1e-8);
  }
}

class Chains : public Made {
 protected:
  std::vector<Variable> of(const std::vector<std::vector<double>>& chains) {
    Outcome outcome{.chains = true};
    for (const std::vector<double>& chain : chains) {
      outcome.sweeps.push_back(equal(chain.size(), {reals(chain)}, double(outcome.sweeps.size())));
    }
    return variablesOf(kReal, outcome);
  }
};

TEST_F(Chains, CountEachDrawEquallyWhateverTheirEvidence) {
  EXPECT_DOUBLE_EQ(of({{1, 2, 3, 4, 5, 6}, {7, 8, 9, 10}, {}})[0].mean, 5.5);
}

TEST_F(Chains, WarnOnlyIfTheyDisagree) {
  const std::vector<Variable> mixed = of(Recipe{4, 1001, 0.9, 0, 0, false}.make());
  EXPECT_NEAR(mixed[0].ess, 232.76, 0.01);
  EXPECT_NEAR(mixed[0].mcse, mixed[0].sd / std::sqrt(234.910982909), 1e-9);
  EXPECT_TRUE(warnOfUnreliable(groupIntoSeries(mixed)).empty());
  const std::vector<Variable> apart = of(Recipe{4, 500, 0.5, 0.2, 0, false}.make());
  EXPECT_EQ(warnOfUnreliable(groupIntoSeries(apart)).at(0).message,
            "the chains disagree about `value`: R-hat is 1.26");
}

TEST_F(Chains, ThatAreStuckOrShortAreWorthLittle) {
  const Variable stuck = of({std::vector(100, 0.1), std::vector(100, 0.2)})[0];
  EXPECT_GT(stuck.rHat, 100);
  EXPECT_LT(stuck.ess, 3);
  EXPECT_EQ(of({std::vector(100, 0.1)})[0].ess, 1);
  EXPECT_EQ(of({{1, 2}, {3}})[0].ess, 1);
}

}  // namespace
}  // namespace shoal::rt::made
