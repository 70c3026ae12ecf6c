// One harness for every distribution. Each is compiled twice. With uniform parameters it answers questions,
// which are compared with the reference. With parameters that differ from lane to lane it draws, and the
// draws are tested against the reference's CDF and moments.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <sstream>

#include "support/format.h"
#include "test/library/families.h"
#include "test/library/fixture.h"

namespace shoal::test {
namespace {

constexpr int kDrawsPerCase = 20000;
constexpr int kDensitiesPerCase = 100;

// Each statistical check fails a right sampler with a probability of about 1e-6, and so all of them with
// 5e-4.
constexpr double kStandardErrors = 4.9;

constexpr std::array kProbabilities = {1e-200, 1e-30, 1e-9, 0.002, 0.01,     0.03,     0.1,
                                       0.2,    0.3,   0.4,  0.5,   0.6,      0.7,      0.8,
                                       0.9,    0.97,  0.99, 0.998, 1 - 1e-9, 1 - 1e-15};

// Rows start with a tag and the case: the moments, a quantile, a point, or a point outside every support.
constexpr const char* kQuestions = R"(
data cases: [[real]];
data probabilities: [real];
model {{
  for c in 0..len(cases) {{
    let p = cases[c];
    let d = {0};
    print("m " + str(c) + " " + str(mean(d)) + " " + str(variance(d)));
    for chance in probabilities {{
      let x = quantile(d, chance);
      print("q " + str(c) + " " + str(real(x)) + " " + str(logpdf(d, x)));
      for y in [real(x), real(x) - 1] {{
        print("t " + str(c) + " " + str(y) + " " + str(cdf(d, y)) + " " + str(logcdf(d, y)) + " " + str(logccdf(d, y)));
      }}
    }}
    for y in [-inf, inf, inf - inf] {{
      print("t " + str(c) + " " + str(y) + " " + str(cdf(d, y)) + " " + str(logcdf(d, y)) + " " + str(logccdf(d, y)));
      {1}
    }}
  }}
  return 0;
}})";
constexpr const char* kAskOutside = R"(print("o " + str(c) + " " + str(y) + " " + str(logpdf(d, y)));)";

constexpr const char* kDraws = R"(
data cases: [[real]];
data probabilities: [real];
model {{
  let c ~ DiscreteUniform(0, len(cases) - 1);
  let p = cases[c];
  let d = {0};
  let x = {1};
  return {{ draw: [c, real(x), logpdf(d, x)] }};
}})";

template <class Numbers>
std::string toJson(const Numbers& numbers) {
  std::string text;
  for (const double x : numbers) {
    text += (text.empty() ? "" : ", ") + (std::isinf(x) ? "\"Inf\"" : shoal::format("{:.17g}", x));
  }
  return "[" + text + "]";
}

std::vector<double> numbersFrom(const char* text) {
  std::vector<double> numbers;
  for (char* end = nullptr;; text = end + (*end == ',')) {
    const double x = std::strtod(text, &end);
    if (end == text) return numbers;
    numbers.push_back(x);
  }
}

// One choice of parameters, and the checks on what Shoal gives for it.
class Case {
 public:
  Case(const Family& family, const Parameters& parameters)
      : reference_(family.reference(parameters)),
        discrete_(family.values != Values::Reals),
        name_(toJson(parameters)) {}

  const std::string& name() const { return name_; }

  void checkMoments(double mean, double variance) const {
    const auto check = [](double actual, Real expected, Real scale) {
      if (std::isfinite(static_cast<double>(expected))) {
        EXPECT_NEAR(actual, expected, 1e-7 * scale + 1e-13 * std::abs(expected) + DBL_MIN);
      } else {
        EXPECT_FALSE(std::isfinite(actual));
      }
    };
    const Real sd = std::sqrt(reference_.variance);
    check(mean, reference_.mean, std::isfinite(sd) ? sd : 0);
    check(variance, reference_.variance, reference_.variance);
  }

  void checkQuantile(double x) {
    const double p = kProbabilities.at(quantiles_.size());
    quantiles_.push_back(x);
    const Real before = discrete_ ? x - 1 : x - slack(x);
    const Real after = discrete_ ? x : x + slack(x);
    SCOPED_TRACE(shoal::format("the quantile at {} is {}", p, x));
    if (p < 0.5) {
      EXPECT_LE(atMost(x == INFINITY ? DBL_MAX : before), p * (1 + 1e-7));
      EXPECT_GE(atMost(x == -INFINITY ? -DBL_MAX : after), p * (1 - 1e-7));
    } else {
      EXPECT_GE(above(x == INFINITY ? DBL_MAX : before), (1 - p) * (1 - 1e-7));
      EXPECT_LE(above(after), (1 - p) * (1 + 1e-7) + (discrete_ ? 3e-16 : 0));
    }
  }

  void checkDensity(double x, double logDensity) const {
    ASSERT_FALSE(std::isnan(logDensity)) << "at " << x;
    if (!discrete_ && !(x > reference_.lower && x < reference_.upper && std::isnormal(x))) return;
    const auto logs = [&](Real y) { return std::log(reference_.density(y)); };
    expectLog("logpdf", x, logDensity, logs, 1);
  }

  void checkTails(double x, double cdf, double logCdf, double logCcdf) const {
    if (std::isnan(x)) {
      EXPECT_TRUE(std::isnan(cdf) && std::isnan(logCdf) && std::isnan(logCcdf));
      return;
    }
    if (x != 0 && std::abs(x) < DBL_MIN) return;
    const auto logOf = [](Real tail, Real rest) { return tail < 0.5 ? std::log(tail) : std::log1p(-rest); };
    expectLog("logcdf", x, logCdf, [&](Real y) { return logOf(atMost(y), above(y)); }, 1e-6);
    expectLog("logccdf", x, logCcdf, [&](Real y) { return logOf(above(y), atMost(y)); }, 1e-6);
    EXPECT_NEAR(cdf, std::exp(logCdf), 1e-12 * cdf + DBL_MIN) << "at " << x;
  }

  void addDraw(double x, double logDensity) {
    const bool inside = x >= reference_.lower && x <= reference_.upper && std::isfinite(logDensity);
    ASSERT_TRUE(inside) << "drew " << x << " of log density " << logDensity;
    if (draws_.size() < kDensitiesPerCase) checkDensity(x, logDensity);
    draws_.push_back(x);
  }

  // Pearson's test on bins that end at the quantiles, and the Kolmogorov-Smirnov bound at each end.
  void checkDraws() {
    ASSERT_EQ(quantiles_.size(), kProbabilities.size());
    ASSERT_GT(draws_.size(), kDrawsPerCase / 2);
    std::ranges::sort(draws_);
    const double n = draws_.size();
    double statistic = 0, bins = 0, expectedBefore = 0, seenBefore = 0;
    const auto closeBin = [&](double expected, double seen) {
      statistic += std::pow(seen - seenBefore - (expected - expectedBefore), 2) / (expected - expectedBefore);
      ++bins;
      expectedBefore = expected;
      seenBefore = seen;
    };
    for (const double edge : quantiles_) {
      // Draws that would round out of the support are kept just inside it, so no bin may end there.
      if (!discrete_ && (edge - slack(edge) <= reference_.lower || edge + slack(edge) >= reference_.upper))
        continue;
      const double expected = n * atMost(edge);
      if (expected - expectedBefore < 30 || n - expected < 30) continue;
      closeBin(expected, std::ranges::upper_bound(draws_, edge) - draws_.begin());
      EXPECT_LT(std::abs(seenBefore - expected), std::sqrt(n * std::log(2e6) / 2)) << "at " << edge;
    }
    closeBin(n, n);
    if (bins > 1) {
      // Wilson and Hilferty's cube root makes the statistic normal.
      const double spread = 2 / (9 * (bins - 1));
      EXPECT_LT((std::cbrt(statistic / (bins - 1)) - 1 + spread) / std::sqrt(spread), kStandardErrors);
    }
    checkSampleMoments();
  }

 private:
  static Real slack(double x) { return std::isfinite(x) ? 4 * DBL_EPSILON * std::abs(x) + 2 * DBL_MIN : 0; }

  Real atMost(Real x) const {
    return x >= reference_.upper ? 1 : x < reference_.lower || std::isinf(x) ? 0 : reference_.atMost(x);
  }
  Real above(Real x) const {
    return x >= reference_.upper ? 0 : x < reference_.lower || std::isinf(x) ? 1 : reference_.above(x);
  }

  // To nine digits, or to what moving x by its own rounding would change.
  template <class Function>
  void expectLog(const char* what, double x, double actual, const Function& exact, Real floor) const {
    const Real expected = exact(x);
    // Far enough out the reference underflows.
    if (expected == actual || (expected == -INFINITY && actual < -700)) return;
    Real tolerance = 2e-9 * std::max(floor, std::abs(expected));
    if (!discrete_ && std::abs(actual - expected) > tolerance) {
      tolerance += std::abs(exact(x + slack(x)) - exact(x - slack(x)));
    }
    EXPECT_NEAR(actual, expected, tolerance) << what << " at " << shoal::format("{}", x);
  }

  // Only where the tails are light enough for an average to be near normal.
  void checkSampleMoments() const {
    const Real sd = std::sqrt(reference_.variance);
    if (!(sd > 0) || !(atMost(std::floor((reference_.mean - 12 * sd) / grain()) * grain()) < 1e-4)) return;
    if (!(atMost(std::floor(reference_.mean / grain()) * grain()) < 0.9 && atMost(quantiles_[10]) < 0.9))
      return;
    Real first = 0, second = 0, fourth = 0;
    const Real n = draws_.size();
    for (const double x : draws_) {
      const Real z = (x - reference_.mean) / sd;
      first += z / n;
      second += z * z / n;
      fourth += z * z * z * z / n;
    }
    EXPECT_NEAR(first, 0, kStandardErrors / std::sqrt(n));
    EXPECT_NEAR(second, 1, 1.2 * kStandardErrors * std::sqrt(std::max<Real>(fourth - 1, 0.01) / n));
  }

  Real grain() const { return discrete_ ? 1 : DBL_MIN; }

  Reference reference_;
  bool discrete_;
  std::string name_;
  std::vector<double> quantiles_, draws_;
};

class Distribution : public Library, public testing::WithParamInterface<size_t> {};

TEST_P(Distribution, AgreesWithItsReference) {
  const Family& family = families()[GetParam()];
  std::vector<Case> cases;
  std::string lists;
  for (const Parameters& parameters : family.cases) {
    lists += (lists.empty() ? "" : ", ") + cases.emplace_back(family, parameters).name();
  }
  const std::string data =
      shoal::format(R"({{"cases": [{}], "probabilities": {}}})", lists, toJson(kProbabilities));

  const Finished answers = runModel(
      shoal::format(kQuestions, family.distribution, family.values == Values::Reals ? kAskOutside : ""), 1,
      data);
  ASSERT_EQ(answers.status, 0) << answers.err;
  std::istringstream rows(answers.err);
  for (std::string row; std::getline(rows, row);) {
    const std::vector<double> v = numbersFrom(row.c_str() + 1);
    if (v.empty()) continue;
    Case& subject = cases.at(static_cast<size_t>(v[0]));
    SCOPED_TRACE(subject.name());
    if (row[0] == 'm') subject.checkMoments(v.at(1), v.at(2));
    if (row[0] == 'q') subject.checkQuantile(v.at(1));
    if (row[0] == 'q') subject.checkDensity(v.at(1), v.at(2));
    if (row[0] == 't') subject.checkTails(v.at(1), v.at(2), v.at(3), v.at(4));
    if (row[0] == 'o') EXPECT_TRUE(std::isnan(v.at(1)) ? std::isnan(v.at(2)) : v.at(2) == -INFINITY) << row;
  }

  const Finished run =
      runModel(shoal::format(kDraws, family.distribution, family.draw), kDrawsPerCase * cases.size(), data);
  ASSERT_EQ(run.status, 0) << run.err;
  const std::string draws = read("draws.jsonl");
  for (size_t at = 0; (at = draws.find('[', at)) != std::string::npos;) {
    const std::vector<double> v = numbersFrom(draws.c_str() + ++at);
    Case& subject = cases.at(static_cast<size_t>(v.at(0)));
    ASSERT_EQ(v.size(), 3) << subject.name() << " gave " << draws.substr(at, 60);
    ASSERT_NO_FATAL_FAILURE(subject.addDraw(v[1], v[2])) << subject.name();
  }
  for (Case& subject : cases) {
    SCOPED_TRACE(subject.name());
    subject.checkDraws();
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Distribution, testing::Range<size_t>(0, families().size()),
                         [](const auto& info) { return families()[info.param].name; });

TEST_F(Library, EveryDistributionHasACase) {
  std::string tested;
  for (const Family& family : families()) tested += " " + family.distribution + " " + family.draw;
  std::ranges::replace(tested, '(', ' ');
  std::istringstream names(output(R"sh(grep -rhoP '^distribution \K[A-Z]\w*' "$SOURCE/rt/library")sh"));
  for (std::string name; names >> name;) {
    EXPECT_NE(tested.find(" " + name + " "), std::string::npos) << name << " has no case in families.cpp";
  }
}

}  // namespace
}  // namespace shoal::test
