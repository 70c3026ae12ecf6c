#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "test/results/made.h"

namespace shoal::rt::made {
namespace {

using Ess = Made;

std::vector<double> normals(size_t count, uint32_t seed, double mean = 0) {
  std::mt19937 random(seed);
  std::normal_distribution normal(mean);
  std::vector<double> values(count);
  for (double& value : values) value = normal(random);
  return values;
}

// 3,000 equal draws after 20 resamplings. They are siblings, except where `splits` says otherwise.
Draws family(Leaf leaf, const std::vector<std::pair<size_t, uint32_t>>& splits) {
  Draws draws = equal(3000, {std::move(leaf)});
  draws.resamplings = 20;
  draws.splits.assign(2999, 20);
  for (const auto& [before, split] : splits) draws.splits[before - 1] = split;
  return draws;
}

std::vector<Diagnostic> warningsOf(const std::vector<Variable>& variables) {
  return warnOfUnreliable(groupIntoSeries(variables));
}

TEST_F(Ess, OfIndependentDrawsIsTheirNumber) {
  const Variable x = only(kReal, equal(1000, {reals(normals(1000, 1))}));
  EXPECT_NEAR(x.ess, 1000, 1e-6);
  EXPECT_NEAR(x.mcse, x.sd / std::sqrt(999), 1e-9);
  EXPECT_FALSE(x.collapsed);
}

TEST_F(Ess, OfThreeAncestorsIsThree) {
  std::vector<double> copies(3000);
  for (size_t i = 0; i < copies.size(); ++i) copies[i] = std::array{0.3, 1.1, 0.7}[i / 1000];
  for (const uint32_t split : {0, 9}) {
    for (const Leaf& leaf : {reals(copies), inRuns(reals({0.3, 1.1, 0.7}), {0, 1000, 2000, 3000})}) {
      const Variable x = only(kReal, family(leaf, {{1000, split}, {2000, split}}));
      EXPECT_NEAR(x.ess, 3, 1e-6);
      EXPECT_TRUE(x.collapsed);
    }
  }
}

TEST_F(Ess, OfOneDominantAncestorIsAboutOne) {
  const Leaf leaf = inRuns(reals({0, 1, 1.1}), {0, 2940, 2970, 3000});
  EXPECT_LT(only(kReal, family(leaf, {{2940, 0}, {2970, 0}})).ess, 1.1);
}

TEST_F(Ess, TellsACollapseFromAConstant) {
  for (const Leaf& leaf : {inRuns(reals({0.3}), {0, 3000}), reals(std::vector(3000, 0.3))}) {
    const Variable x = only(kReal, family(leaf, {}));
    EXPECT_FALSE(x.exact);
    EXPECT_NEAR(x.ess, 1, 1e-9);
    EXPECT_TRUE(std::isnan(x.mcse));
    EXPECT_TRUE(x.collapsed);
  }
  const Variable constant = only(kReal, family(uniform(real(0.3), 3000), {}));
  EXPECT_TRUE(constant.exact);
  EXPECT_EQ(constant.mcse, 0);
  EXPECT_FALSE(constant.collapsed);
  // Three founders that agree on a real have not collapsed onto it.
  EXPECT_FALSE(only(kReal, family(reals(std::vector(3000, 0.0)), {{1000, 0}, {2000, 0}})).collapsed);
  EXPECT_TRUE(variablesOf(kReal, outcomeOf({equal(2, {reals({0, 1})})}, Method::Enumerate))[0].exact);
}

TEST_F(Ess, LeavesRoomForAnEventThatNoDrawHas) {
  EXPECT_NEAR(only(kBool, equal(100, {integers(std::vector<int64_t>(100, 0))})).mcse, 0.01, 1e-12);
  EXPECT_TRUE(std::isnan(only(kInt, equal(3, {integers({4, 4, 4})})).mcse));
}

TEST_F(Ess, CountsTheDeadTowardsACollapse) {
  std::vector<double> weights(1000, 0);
  weights[3] = weights[500] = 1;
  EXPECT_TRUE(only(kReal, weighted(weights, {reals(normals(1000, 5))})).collapsed);
}

TEST_F(Ess, OfFreshDrawsIgnoresAnOldCoalescence) {
  const Variable x = only(kReal, family(reals(normals(3000, 2)), {}));
  EXPECT_NEAR(x.ess, 3000, 1e-6);
  EXPECT_FALSE(x.collapsed);
}

TEST_F(Ess, SeesAnInheritedPartUnderFreshNoise) {
  std::vector<double> values = normals(3000, 3);
  for (size_t i = 0; i < values.size(); ++i) values[i] += std::array{-10, 0, 10}[i / 1000];
  EXPECT_LT(only(kReal, family(reals(values), {{1000, 0}, {2000, 0}})).ess, 3.5);
}

TEST_F(Ess, SeesSweepsThatDisagree) {
  std::vector<Draws> sweeps;
  sweeps.reserve(4);
  for (uint32_t s = 0; s < 4; ++s) sweeps.push_back(equal(500, {reals(normals(500, s, 10.0 * s))}));
  EXPECT_LT(variablesOf(kReal, outcomeOf(sweeps))[0].ess, 4.5);
}

TEST_F(Ess, WarnsOnceForAnArray) {
  const Leaf old = inRuns(reals({0.3}), {0, 3000});
  const Leaf path = columns(3, {old, old, reals(normals(3000, 4))});
  const std::vector<Diagnostic> warnings =
      warningsOf(variablesOf(record({{"x", array(kReal)}}), family(path, {})));
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_EQ(warnings[0].message,
            "`x[0]` (and 1 more of `x[]`) has collapsed: its 3000 draws are worth about 1 distinct value");
  EXPECT_EQ(warnings[0].where, schema.returned);
}

// A bootstrap filter for x' ~ Normal(0.9 x, 1), observed as 0 with unit noise. By symmetry every posterior
// mean is 0. The leaves are the first state, one in the middle, and the last.
Draws filter(uint32_t seed, size_t count, uint32_t steps) {
  std::mt19937 random(seed);
  std::normal_distribution normal;
  std::vector<std::array<double, 3>> particles(count);
  std::vector<double> weights(count, 1);
  std::vector<uint32_t> splits(count - 1, 0);
  for (uint32_t step = 0; step <= steps; ++step) {
    if (step > 0) {
      std::discrete_distribution<size_t> pick(weights.begin(), weights.end());
      std::vector<size_t> parents(count);
      for (size_t& parent : parents) parent = pick(random);
      std::ranges::sort(parents);
      const auto oldParticles = particles;
      const auto oldSplits = splits;
      for (size_t i = 0; i < count; ++i) {
        particles[i] = oldParticles[parents[i]];
        if (i == 0) continue;
        splits[i - 1] = step;
        for (size_t j = parents[i - 1]; j < parents[i]; ++j)
          splits[i - 1] = std::min(splits[i - 1], oldSplits[j]);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const double x = particles[i][2] = 0.9 * particles[i][2] + normal(random);
      if (step == 0) particles[i][0] = x;
      if (step == steps / 2) particles[i][1] = x;
      weights[i] = std::exp(-x * x / 2);
    }
  }
  Draws draws = weighted(weights, std::vector<Leaf>(3));
  for (const auto& particle : particles) {
    for (size_t k = 0; k < 3; ++k) draws.leaves[k].values.push_back(real(particle[k]));
  }
  draws.splits = splits;
  draws.resamplings = steps;
  return draws;
}

TEST_F(Ess, GivesErrorsThatMatchTheSpreadOfAFilter) {
  constexpr int kRuns = 100;
  const TypeId type = record({{"first", kReal}, {"middle", kReal}, {"last", kReal}});
  std::array<double, 3> actual{};
  std::array<double, 3> reported{};
  std::array<int, 3> covered{};
  for (uint32_t seed = 0; seed < kRuns; ++seed) {
    const std::vector<Variable> all = variablesOf(type, filter(seed, 400, 12));
    EXPECT_FALSE(all[2].collapsed);
    for (size_t k = 0; k < 3; ++k) {
      actual[k] += all[k].mean * all[k].mean;
      reported[k] += all[k].mcse * all[k].mcse;
      covered[k] += std::abs(all[k].mean) < 1.96 * all[k].mcse;
    }
  }
  for (size_t k = 0; k < 3; ++k) {
    EXPECT_GT(reported[k] / actual[k], 1 - 3 * std::sqrt(2.0 / kRuns)) << k;
    EXPECT_LT(reported[k] / actual[k], 2) << k;  // the largest of several estimates errs upward
    EXPECT_GE(covered[k], 95 - 3 * std::sqrt(kRuns * 0.05 * 0.95)) << k;
  }
}

class Passert : public Made {
 protected:
  Assertion judge(const std::vector<int64_t>& reached, const std::vector<int64_t>& failed, double claim,
                  Method method = Method::Smc) {
    const auto count = uint32_t(failed.size());
    schema.passerts = {{0, 5, 3}};
    const Draws draws = equal(count, {uniform(real(0), count), integers(reached), integers(failed),
                                      uniform(real(claim), count), uniform(real(0.95), count)});
    return summarize(schema, outcomeOf({draws}, method)).assertions.at(0);
  }
  Assertion judge(size_t held, size_t count, double claim, Method method = Method::Smc) {
    std::vector<int64_t> failed(count, 1);
    std::fill_n(failed.begin(), held, 0);
    return judge(std::vector<int64_t>(count, 1), failed, claim, method);
  }
};

using Verdict = Assertion::Verdict;

TEST_F(Passert, IsDecidedByItsInterval) {
  // The roots of (|81/263 - p| - 1/526)^2 = 1.96^2 p (1 - p) / 263.
  const Assertion assertion = judge(81, 263, 0.3);
  EXPECT_NEAR(assertion.low, 0.2535, 1e-4);
  EXPECT_NEAR(assertion.high, 0.3682, 1e-4);
  EXPECT_EQ(assertion.verdict, Verdict::Undecided);
  EXPECT_EQ(judge(81, 263, 0.25).verdict, Verdict::Holds);
  EXPECT_EQ(judge(81, 263, 0.37).verdict, Verdict::Fails);
  EXPECT_EQ(judge(100, 100, 0.99).verdict, Verdict::Undecided);
  EXPECT_EQ(judge(1000, 1000, 0.99).verdict, Verdict::Holds);
  EXPECT_EQ(judge(999, 1000, 1).verdict, Verdict::Fails);
}

TEST_F(Passert, IsExactUnderEnumeration) {
  EXPECT_EQ(judge(9, 10, 0.9, Method::Enumerate).verdict, Verdict::Holds);
  EXPECT_EQ(judge(9, 10, 0.9001, Method::Enumerate).verdict, Verdict::Fails);
}

TEST_F(Passert, CountsOnlyTheDrawsThatReachIt) {
  const Assertion assertion = judge({1, 0, 1, 0}, {0, 0, 1, 0}, 0.5);
  EXPECT_EQ(assertion.estimate, 0.5);
  EXPECT_EQ(assertion.reached, 0.5);
  EXPECT_EQ(judge({0, 0}, {0, 0}, 0.5).verdict, Verdict::NeverReached);
  EXPECT_THROW(judge(1, 2, 95), Error);
}

}  // namespace
}  // namespace shoal::rt::made
