#include "rt/summary/tracks.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "test/results/made.h"

namespace shoal::rt::made {
namespace {

using Tracked = Made;

Draws visitOf(const std::vector<double>& values, double logEvidence = 0) {
  return equal(values.size(), {uniform(integer(1), uint32_t(values.size())), reals(values)}, logEvidence);
}

void visit(Tracks& tracks, int64_t sweep, size_t track, const Draws& draws) {
  tracks.add(sweep, track, tracks.summarize(track, draws));
}

TEST_F(Tracked, ValuesAreNamedByVisitAndPath) {
  schema.tracks = {{"s", {}, record({{"v", array(kReal)}})}, {"k", {}, kReal}, {"k", {}, kReal}};
  const Layouts layouts(schema);
  Tracks tracks(layouts, true);
  visit(tracks, 0, 0, equal(2, {integers({1, 0}), columns(2, {reals({1, 9}), reals({2, 9})})}));
  visit(tracks, 0, 1, visitOf({3}));
  visit(tracks, 0, 1, equal(1, {integers({0}), reals({kNoFigure})}));
  visit(tracks, 0, 2, visitOf({4}));
  EXPECT_THROW(visit(tracks, 0, 2, visitOf({kNoFigure})), Error);
  const std::vector<Variable> all = tracks.finish();
  EXPECT_EQ(namesOf(all), (std::vector<std::string>{"s@0.v[0]", "s@0.v[1]", "k@0", "k@2"}));
  for (size_t i = 0; i < all.size(); ++i) EXPECT_EQ(all[i].mean, i + 1);
  EXPECT_EQ(all[0].present, 0.5);
}

TEST_F(Tracked, SweepsPoolAsTheirDrawsWouldInAnyOrder) {
  constexpr int64_t kSweeps = 50;  // enough for the percentiles to be thinned
  schema.tracks = {{"x", {}, kReal}};
  const Layouts layouts(schema);
  std::mt19937 random(1);
  std::normal_distribution normal;
  std::vector<Draws> visits;
  std::vector<Draws> results;
  for (int64_t s = 0; s < kSweeps; ++s) {
    const double centre = normal(random) / 2;
    std::vector<double> values(400);
    for (double& value : values) value = centre + normal(random);
    visits.push_back(visitOf(values, -900 + normal(random) / 2));
    results.push_back(equal(values.size(), {reals(values)}, visits.back().logEvidence));
  }
  Tracks forward(layouts, false);
  Tracks backward(layouts, false);
  for (int64_t s = 0; s < kSweeps; ++s) {
    visit(forward, s, 0, visits[s]);
    visit(backward, kSweeps - 1 - s, 0, visits[kSweeps - 1 - s]);
  }
  const Variable pooled = forward.finish().at(0);
  const Variable whole = variablesOf(kReal, outcomeOf(results)).at(0);
  EXPECT_NEAR(pooled.mean, whole.mean, 1e-12);
  EXPECT_NEAR(pooled.sd, whole.sd, 1e-12);
  EXPECT_NEAR(pooled.ess, whole.ess, 1e-6);
  EXPECT_NEAR(pooled.q05, whole.q05, 0.03);  // a quarter of a percent in probability
  EXPECT_NEAR(pooled.q50, whole.q50, 0.01);
  EXPECT_NEAR(pooled.q95, whole.q95, 0.03);
  const Variable other = backward.finish().at(0);
  EXPECT_EQ(std::tuple(other.mean, other.q05, other.ess), std::tuple(pooled.mean, pooled.q05, pooled.ess));
}

TEST_F(Tracked, QuantilesDoNotDriftOverManySweeps) {
  schema.tracks = {{"x", {}, kReal}};
  const Layouts layouts(schema);
  Tracks tracks(layouts, false);
  for (int64_t s = 0; s < 20'000; ++s) visit(tracks, s, 0, visitOf({double(s * 7919 % 20'000) / 20'000}));
  const Variable x = tracks.finish().at(0);
  EXPECT_NEAR(x.q05, 0.05, 0.001);
  EXPECT_NEAR(x.q50, 0.5, 0.001);
  EXPECT_NEAR(x.q95, 0.95, 0.001);
}

TEST_F(Tracked, ValuesAndPresencePool) {
  schema.tracks = {{"k", {}, kInt}};
  const Layouts layouts(schema);
  Tracks tracks(layouts, false);
  visit(tracks, 0, 0, equal(2, {integers({1, 1}), integers({5, 6})}));
  visit(tracks, 2, 0, equal(2, {integers({1, 0}), integers({6, 7})}, std::log(3)));  // sweep 1 died
  const Variable k = tracks.finish().at(0);
  EXPECT_DOUBLE_EQ(*k.present, 0.625);
  ASSERT_EQ(k.values.size(), 2);
  EXPECT_EQ(k.values[0].json, "6");
  EXPECT_DOUBLE_EQ(k.values[0].probability, 0.8);
  EXPECT_DOUBLE_EQ(k.mean, 5.8);
}

}  // namespace
}  // namespace shoal::rt::made
