#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <random>

#include "rt/summary/quantiles.h"
#include "rt/summary/value_text.h"
#include "test/results/made.h"

namespace shoal::rt::made {
namespace {

using Figures = Made;
using Names = std::vector<std::string>;

TEST_F(Figures, AreThoseOfTheWeightedDraws) {
  const Variable x = only(kReal, weighted({4, 1, 3, 2}, {reals({4, 1, 3, 2})}));
  EXPECT_EQ(x.name, "value");
  EXPECT_DOUBLE_EQ(x.mean, 3);
  EXPECT_DOUBLE_EQ(x.sd, 1);
  EXPECT_EQ(x.q05, 1);
  EXPECT_EQ(x.q50, 3);
  EXPECT_EQ(x.q95, 4);
  EXPECT_FALSE(x.present);
}

TEST_F(Figures, AreNamedByPath) {
  const TypeId type =
      record({{"m", array(array(kReal))}, {"p", record({{"mean", kReal}})}, {"pair", pair(kInt, kBool)}});
  const Leaf row = columns(2, {reals({1}), reals({2})});
  const Draws draws =
      equal(1, {columns(2, {row, columns(1, {reals({3})})}), reals({4}), integers({5}), integers({1})});
  const std::vector<Variable> all = variablesOf(type, draws);
  EXPECT_EQ(namesOf(all), (Names{"m[0][0]", "m[0][1]", "m[1][0]", "p.mean", "pair.0", "pair.1"}));
  for (size_t i = 0; i < 5; ++i) EXPECT_EQ(all[i].mean, i + 1);
  EXPECT_EQ(all[5].mean, 1);
  EXPECT_TRUE(variablesOf(add({Kind::Tuple}), equal(3, {})).empty());
}

TEST_F(Figures, OfElementsFollowTheStoredOrder) {
  const TypeId type = array(record({{"x", kReal}, {"tag", kString}}));
  const std::vector<Variable> all =
      variablesOf(type, equal(1, {{{arrayOf({string("a"), real(2.5)}, 2, 1)}}}));
  EXPECT_EQ(named(all, "value[0].x").mean, 2.5);
  EXPECT_EQ(named(all, "value[0].tag").values.at(0).json, "\"a\"");
}

TEST_F(Figures, OfRaggedArraysAreOverTheDrawsThatHaveThem) {
  const Leaf arrays{{arrayOf({real(1)}), {}, arrayOf({real(3), real(10)}), arrayOf({})}};
  const std::vector<Variable> all = variablesOf(array(kReal), weighted({1, 0, 1, 2}, {arrays}));
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].mean, 2);
  EXPECT_EQ(all[0].present, 0.5);
  EXPECT_EQ(all[1].mean, 10);
  EXPECT_EQ(all[1].present, 0.25);
}

TEST_F(Figures, OfOptionalsCutAcrossRuns) {
  const Leaf content = inRuns(reals({10, 20}), {0, 3, 6});
  const Variable x = only(optional(kReal), equal(6, {integers({0, 1, 1, 1, 0, 0}), content}));
  EXPECT_DOUBLE_EQ(*x.present, 0.5);
  EXPECT_DOUBLE_EQ(x.mean, 40.0 / 3);
  const Variable never = only(optional(kReal), equal(6, {uniform(integer(0), 6), content}));
  EXPECT_EQ(never.present, 0);
  EXPECT_TRUE(std::isnan(never.mean));
}

TEST_F(Figures, KeepAnElementOfTinyProbability) {
  const Leaf arrays = inRuns({{arrayOf({}), arrayOf({real(7)})}}, {0, 1, 3});
  const Variable x = only(array(kReal), weighted({1, 1e-40, 1e-40}, {arrays}));
  EXPECT_DOUBLE_EQ(*x.present, 2e-40);
  EXPECT_EQ(x.mean, 7);
}

TEST_F(Figures, PoolSweepsByEvidence) {
  const Outcome outcome =
      outcomeOf({equal(2, {reals({0, 2})}, -1000), equal(2, {reals({4, 6})}, -1000 + std::log(3))});
  const Variable x = variablesOf(kReal, outcome).at(0);
  EXPECT_NEAR(x.mean, 4, 1e-12);
  EXPECT_NEAR(x.sd, 2, 1e-12);
  EXPECT_EQ(x.q50, 4);
}

TEST_F(Figures, SurviveExtremeMagnitudes) {
  for (const double size : {1e308, 1e-200}) {
    const Variable x = only(kReal, equal(4, {reals({-size, size, size, -size})}));
    EXPECT_EQ(x.mean, 0);
    EXPECT_NEAR(x.sd / size, 1, 1e-12);
    EXPECT_NEAR(x.ess, 4, 1e-9);
  }
  const Variable x = only(kReal, equal(3, {reals({1, kInfinity, 2})}));
  EXPECT_EQ(x.mean, kInfinity);
  EXPECT_EQ(x.q50, 2);
  EXPECT_EQ(x.q95, kInfinity);
  EXPECT_EQ(only(kReal, equal(2, {reals({-kInfinity, -kInfinity})})).q50, -kInfinity);
}

TEST_F(Figures, RefuseNaNOnlyAmongTheLiving) {
  const TypeId type = record({{"x", array(kReal)}});
  const Leaf leaf = columns(2, {reals({1, 1}), reals({2, kNoFigure})});
  EXPECT_EQ(variablesOf(type, weighted({1, 0}, {leaf})).at(1).mean, 2);
  try {
    variablesOf(type, equal(2, {leaf}));
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "`x[1]` is NaN in a draw of the result");
    EXPECT_EQ(error.diagnostics[0].where, schema.returned);
  }
  EXPECT_THROW(only(tree(), equal(1, {{{node(1, tip(0), tip(kNoFigure))}}})), Error);
}

TEST_F(Figures, ListTheMostProbableValues) {
  const Variable k =
      only(kInt, weighted({1, 2, 3, 4}, {integers({INT64_MAX, INT64_MIN, INT64_MAX - 1, INT64_MAX})}));
  ASSERT_EQ(k.values.size(), 3);
  EXPECT_EQ(k.values[0].json, "9223372036854775807");
  EXPECT_DOUBLE_EQ(k.values[0].probability, 0.5);
  EXPECT_EQ(k.values[2].key, INT64_MIN);

  std::vector<int64_t> many(500);
  std::iota(many.begin(), many.end(), 1);
  const Variable wide = only(kInt, weighted({many.begin(), many.end()}, {integers(many)}));
  ASSERT_EQ(wide.values.size(), kMostValues);
  for (size_t i = 0; i < kMostValues; ++i) EXPECT_EQ(wide.values[i].key, 500 - i);

  const Variable c = only(colour(), equal(3, {integers({1, 0, 1})}));
  EXPECT_EQ(c.values[0].json, R"({"type":"Green"})");
  EXPECT_EQ(c.values[0].label, "Green");
  EXPECT_TRUE(std::isnan(c.mean));
}

TEST_F(Figures, CountEqualTreesTogetherWhateverTheyShare) {
  const Word shared = tip(0);
  const Leaf trees{{node(1, shared, shared), node(1, tip(0), tip(-0.0)), node(1, tip(0), tip(2)),
                    node(1, tip(2), tip(0))}};
  const Variable t = only(tree(), equal(4, {trees}));
  ASSERT_EQ(t.values.size(), 3);
  EXPECT_EQ(t.values[0].probability, 0.5);
  EXPECT_EQ(t.values[0].label, "Node(1, Leaf(0), Leaf(0))");
  EXPECT_EQ(only(kString, equal(3, {{{string("a"), string("b"), string("b")}}})).values[0].json, "\"b\"");
}

TEST_F(Figures, CopeWithDeepAndWithExponentialTrees) {
  const TypeId type = tree();
  const Word end = tip(0);
  Word deep = end;
  for (int i = 0; i < 300'000; ++i) deep = node(1, end, deep);
  Word doubled = end;
  for (int i = 0; i < 100; ++i) doubled = node(2, doubled, doubled);
  const Variable t = only(type, equal(3, {{{deep, doubled, deep}}}));
  ASSERT_EQ(t.values.size(), 2);
  EXPECT_TRUE(t.values[0].label.starts_with("Node(1, Leaf(0), Node(1"));
  EXPECT_TRUE(t.values[1].label.ends_with("…"));
  EXPECT_EQ(t.values[1].json, "");
  EXPECT_EQ(std::ranges::count(valueAsJson(schema, type, {&deep, 1}), '}'), 600'001);
}

TEST_F(Figures, AreWrittenAsDataWouldBe) {
  const TypeId type =
      record({{"t", tree()}, {"gap", optional(kInt)}, {"p", pair(kBool, kString)}, {"x", array(kReal)}});
  const std::vector leaves{tip(0.1),
                           integer(0),
                           integer(0),
                           integer(1),
                           string("\"\\\n\x1b\u009bé"),
                           arrayOf({real(-kInfinity), real(3), real(1e-7)})};
  EXPECT_EQ(
      valueAsJson(schema, type, leaves),
      R"({"t":{"type":"Leaf","age":0.1},"gap":null,"p":[true,"\"\\\n\u001b\u009bé"],"x":["-Inf",3,1e-07]})");
}

TEST(Quantiles, MatchSorting) {
  EXPECT_TRUE(rc::check([](uint32_t seed, bool ties, bool heavy) {
    std::mt19937 random(seed);
    std::vector<rt::DrawRun> runs(1 + random() % 600);
    double total = 0;
    for (rt::DrawRun& run : runs) {
      const double value = heavy ? std::cauchy_distribution()(random) : std::normal_distribution()(random);
      run = {real(random() % 50 == 0 ? value * kInfinity
                  : ties             ? std::round(value)
                                     : value),
             double(1 + random() % 4)};
      total += run.mass;
    }
    std::vector<rt::DrawRun> sorted = runs;
    std::ranges::sort(sorted, {}, [](const rt::DrawRun& run) { return run.value.real; });
    for (rt::DrawRun& run : runs) run.mass /= total;
    const std::vector<double> probabilities{0.001, 0.0625, 0.5, 0.5, 0.9375, 1};
    const std::vector<double> found = quantiles(runs, -3, 3, probabilities);
    for (size_t p = 0; p < probabilities.size(); ++p) {
      size_t at = 0;
      for (double mass = sorted[0].mass; mass < probabilities[p] * total;) mass += sorted[++at].mass;
      RC_ASSERT(found[p] == sorted[at].value.real);
    }
  }));
}

TEST_F(Figures, OfRunsMatchThoseOfTheirDraws) {
  EXPECT_TRUE(rc::check([&](uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<double> values;
    std::vector<double> expanded;
    std::vector<uint32_t> starts{0};
    Draws draws;
    for (size_t run = 0, runs = 2 + random() % 300; run < runs; ++run) {
      values.push_back(std::normal_distribution()(random));
      for (size_t i = 0, length = 1 + random() % 5; i < length; ++i) {
        if (!expanded.empty()) draws.splits.push_back(i > 0 ? 8 : random() % 8);
        draws.weights.push_back(double(expanded.empty() ? 1 : random() % 3));
        expanded.push_back(values.back());
      }
      starts.push_back(uint32_t(expanded.size()));
    }
    draws.weights = weighted(draws.weights, {}).weights;
    draws.resamplings = 8;
    draws.leaves = {inRuns(reals(values), starts), reals(expanded)};
    const std::vector<Variable> both = variablesOf(pair(kReal, kReal), draws);
    RC_ASSERT(std::abs(both[0].mean - both[1].mean) < 1e-12);
    RC_ASSERT(std::abs(both[0].sd - both[1].sd) < 1e-12);
    RC_ASSERT(both[0].q50 == both[1].q50);
    RC_ASSERT(std::abs(both[0].ess / both[1].ess - 1) < 1e-9);
  }));
}

}  // namespace
}  // namespace shoal::rt::made
