// References are Boost.Math in extended precision, or closed forms, sums and integrals of its densities.
#include "test/library/families.h"

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <numbers>

// Quadruple precision leaves the textbook forms right to 1e-20 at the counts tried here.
extern "C" __float128 lgammaf128(__float128);
extern "C" __float128 logf128(__float128);

namespace shoal::test {
namespace {

namespace math = boost::math;
using Function = std::function<Real(Real)>;
using Policy = math::policies::policy<math::policies::domain_error<math::policies::ignore_error>,
                                      math::policies::overflow_error<math::policies::ignore_error>>;

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kPi = std::numbers::pi_v<Real>;

template <template <class, class> class Distribution, class... Arguments>
Reference boostOn(Real lower, Real upper, Arguments... arguments) {
  const Distribution<Real, Policy> d(arguments...);
  return {[d](Real x) { return pdf(d, x); },
          [d](Real x) { return cdf(d, x); },
          [d](Real x) { return cdf(complement(d, x)); },
          lower,
          upper,
          mean(d),
          variance(d)};
}

template <template <class, class> class Distribution, class... Arguments>
Reference onLine(Arguments... arguments) {
  return boostOn<Distribution>(-kInfinity, kInfinity, arguments...);
}

Real integral(const Function& f, Real from, Real to, int panels = 30) {
  const Real width = (to - from) / panels;
  Real total = 0;
  for (int i = 0; i < panels && width > 0; ++i) {
    total += math::quadrature::gauss<Real, 20>::integrate(f, from + i * width, from + (i + 1) * width);
  }
  return total;
}

// Normalises a smooth density that is negligible outside [from, to].
Reference integrated(const Function& f, Real from, Real to, Real lower, Real upper) {
  from = std::max(from, lower);
  to = std::min(to, upper);
  const Real total = integral(f, from, to);
  const Real mean = from + integral([&](Real x) { return (x - from) * f(x); }, from, to) / total;
  return {[=](Real x) { return f(x) / total; },
          [=](Real x) { return integral(f, from, std::min(x, to)) / total; },
          [=](Real x) { return integral(f, std::max(x, from), to) / total; },
          lower,
          upper,
          mean,
          integral([&](Real x) { return (x - mean) * (x - mean) * f(x); }, from, to) / total};
}

// Boost's tails take time that grows with the parameters, so a narrow peak's come from its density.
// A count's tail is then the integral from halfway between two counts.
Reference integrateIfPeaked(Reference r, Real half) {
  const Real sd = std::sqrt(r.variance);
  if (!(std::min(r.mean - r.lower, r.upper - r.mean) > 1e4 * sd)) return r;
  const auto tail = [=](Real x, bool upper) {
    const Real smaller =
        integral(r.density, x - (x < r.mean ? 10 * sd : 0), x + (x < r.mean ? 0 : 10 * sd), 8);
    return (x < r.mean) == upper ? 1 - smaller : smaller;
  };
  r.atMost = [=](Real x) { return tail(x + half, false); };
  r.above = [=](Real x) { return tail(x + half, true); };
  return r;
}

// The counts from `first` on, with masses in these proportions.
Reference table(Real first, std::vector<Real> masses) {
  const size_t size = masses.size();
  std::vector<Real> atMost(size), above(size);
  Real total = 0, mean = 0, variance = 0;
  for (const Real mass : masses) total += mass;
  for (Real& mass : masses) mass /= total;
  for (size_t k = 0; k < size; ++k) {
    mean += k * masses[k];
    atMost[k] = masses[k] + (k > 0 ? atMost[k - 1] : 0);
    if (k > 0) above[size - 1 - k] = above[size - k] + masses[size - k];
  }
  for (size_t k = 0; k < size; ++k) variance += (k - mean) * (k - mean) * masses[k];
  const auto lookUp = [first](const std::vector<Real>& values) {
    return [=](Real x) { return values.at(static_cast<size_t>(x - first)); };
  };
  return {lookUp(masses), lookUp(atMost), lookUp(above), first, first + size - 1, first + mean, variance};
}

Reference tabulated(const Function& mass, Real first, Real last) {
  std::vector<Real> masses;
  for (int k = 0; first + k <= last; ++k) masses.push_back(mass(first + k));
  return table(first, masses);
}

Reference scaled(const Reference& r, Real location, Real scale) {
  return {[=](Real x) { return r.density((x - location) / scale) / scale; },
          [=](Real x) { return r.atMost((x - location) / scale); },
          [=](Real x) { return r.above((x - location) / scale); },
          r.lower,
          r.upper,
          location + scale * r.mean,
          scale * scale * r.variance};
}

__float128 logChoose(__float128 n, __float128 k) {
  return lgammaf128(n + 1) - lgammaf128(k + 1) - lgammaf128(n - k + 1);
}

Real exponential(__float128 x) { return std::exp(static_cast<Real>(x)); }

Reference normal(Real mean, Real sd) { return onLine<math::normal_distribution>(mean, sd); }

Reference gamma(Real shape, Real rate) {
  return integrateIfPeaked(boostOn<math::gamma_distribution>(0, kInfinity, shape, 1 / rate), 0);
}

Reference inverseGamma(Real shape, Real scale) {
  return boostOn<math::inverse_gamma_distribution>(0, kInfinity, shape, scale);
}

Reference beta(Real a, Real b) { return integrateIfPeaked(boostOn<math::beta_distribution>(0, 1, a, b), 0); }

Reference binomial(Real n, Real p) {
  Reference r = boostOn<math::binomial_distribution>(0, n, n, p);
  if (n < 1e9) return r;
  r.density = [=](__float128 k) {
    return exponential(logChoose(n, k) + k * logf128(p) + (n - k) * logf128(1 - static_cast<__float128>(p)));
  };
  return n * p < 100 ? tabulated(r.density, 0, 500) : integrateIfPeaked(r, 0.5);
}

Reference poisson(Real rate) {
  Reference r = boostOn<math::poisson_distribution>(0, kInfinity, rate);
  r.density = [=](__float128 k) { return exponential(k * logf128(rate) - rate - lgammaf128(k + 1)); };
  return integrateIfPeaked(r, 0.5);
}

Reference negativeBinomial(Real successes, Real p) {
  return boostOn<math::negative_binomial_distribution>(0, kInfinity, successes, p);
}

Reference hypergeometric(Real draws, Real good, Real bad) {
  const Real total = good + bad;
  const auto mass = [=, all = logChoose(total, draws)](__float128 k) {
    return exponential(logChoose(good, k) + logChoose(bad, draws - k) - all);
  };
  const Real first = std::max<Real>(0, draws - bad), last = std::min(draws, good);
  if (last - first < 1e5) return tabulated(mass, first, last);
  const Real mean = draws * good / total;
  return integrateIfPeaked(
      {mass, {}, {}, first, last, mean, mean * bad / total * (total - draws) / (total - 1)}, 0.5);
}

Reference betaBinomial(Real n, Real a, Real b) {
  Real mass = 1;
  return tabulated(
      [&](Real k) { return k == 0 ? mass : mass *= (n - k + 1) * (a + (k - 1)) / (k * (b + (n - k))); }, 0,
      n);
}

Reference cauchy(Real location, Real scale) {
  const math::cauchy_distribution<Real> d(location, scale);
  return {[d](Real x) { return pdf(d, x); },
          [d](Real x) { return cdf(d, x); },
          [d](Real x) { return cdf(complement(d, x)); },
          -kInfinity,
          kInfinity,
          NAN,
          NAN};
}

Reference mixture(Real share, const Reference& a, const Reference& b) {
  const auto blend = [share](const Function& f, const Function& g) {
    return [=](Real x) { return share * f(x) + (1 - share) * g(x); };
  };
  const Real gap = a.mean - b.mean;
  return {blend(a.density, b.density),
          blend(a.atMost, b.atMost),
          blend(a.above, b.above),
          a.lower,
          a.upper,
          b.mean + share * gap,
          share * a.variance + (1 - share) * (b.variance + share * gap * gap)};
}

// The projections of arrays use the matrix [[2, 0.5, -1], [0.5, 1, 0.3], [-1, 0.3, 3]] and the vector [1, -2,
// 1].
constexpr Real kQuadraticForm = 3.8L;
std::string project(const char* matrix) {
  return std::string("[1, -2, 1] @ sample(") + matrix + ", [[2, 0.5, -1], [0.5, 1, 0.3], [-1, 0.3, 3]]))";
}

using P = const Parameters&;

std::vector<Family> continuous() {
  constexpr auto kReals = Values::Reals;
  return {
      {"Normal",
       "Normal(p[0], p[1])",
       kReals,
       [](P p) { return normal(p[0], p[1]); },
       {{0, 1}, {-3, 0.01}, {0, 1e-150}, {1e150, 1e150}}},
      {"LogNormal",
       "LogNormal(p[0], p[1])",
       kReals,
       [](P p) { return boostOn<math::lognormal_distribution>(0, kInfinity, p[0], p[1]); },
       {{0, 0.5}, {3, 1e-3}, {-100, 10}}},
      {"HalfNormal",
       "HalfNormal(p[0])",
       kReals,
       [](P p) {
         const Real unit = p[0] * std::sqrt(2.0L);
         return Reference{[=](Real x) { return 2 * normal(0, p[0]).density(x); },
                          [=](Real x) { return std::erf(x / unit); },
                          [=](Real x) { return std::erfc(x / unit); },
                          0,
                          kInfinity,
                          unit / std::sqrt(kPi),
                          unit * unit * (0.5L - 1 / kPi)};
       },
       {{1}, {1e-50}, {1e100}}},
      {"Uniform",
       "Uniform(p[0], p[1])",
       kReals,
       [](P p) { return integrated([](Real) { return 1; }, p[0], p[1], p[0], p[1]); },
       {{0, 1}, {-7, -2.5}, {1, 1.000001}, {-1.5e308, 1.5e308}}},
      {"Exponential",
       "Exponential(p[0])",
       kReals,
       [](P p) { return gamma(1, p[0]); },
       {{1}, {1e-100}, {1e80}}},
      {"Gamma",
       "Gamma(p[0], p[1])",
       kReals,
       [](P p) { return gamma(p[0], p[1]); },
       {{1, 2},
        {2.5, 0.1},
        {0.3, 1},
        {0.001, 0.001},
        {1e-5, 1},
        {7.9, 1},
        {99, 1e50},
        {101, 3},
        {1e5, 1},
        {1e12, 1}}},
      {"InvGamma",
       "InvGamma(p[0], p[1])",
       kReals,
       [](P p) { return inverseGamma(p[0], p[1]); },
       {{12, 2}, {1.5, 1}, {0.001, 0.001}, {1e5, 1e-20}}},
      {"ChiSquare",
       "ChiSquare(p[0])",
       kReals,
       [](P p) { return gamma(p[0] / 2, 0.5); },
       {{1}, {2}, {0.01}, {3e4}}},
      {"Beta",
       "Beta(p[0], p[1])",
       kReals,
       [](P p) { return beta(p[0], p[1]); },
       {{1, 1},
        {20, 1.5},
        {0.5, 0.5},
        {0.001, 0.001},
        {0.01, 30},
        {3, 1e8},
        {150, 400},
        {2e5, 101},
        {1e11, 3e11}}},
      {"StudentT",
       "StudentT(p[0], p[1], p[2])",
       kReals,
       [](P p) { return scaled(onLine<math::students_t_distribution>(p[0]), p[1], p[2]); },
       {{10, 1, 2}, {1, 0, 1}, {1.5, 0, 1e-30}, {0.2, 0, 1}, {300, -4, 0.1}, {1e7, 0, 1}}},
      {"Cauchy", "Cauchy(p[0], p[1])", kReals, [](P p) { return cauchy(p[0], p[1]); }, {{1, 2}, {0, 1e-100}}},
      {"HalfCauchy",
       "HalfCauchy(p[0])",
       kReals,
       [](P p) {
         return Reference{[=](Real x) { return 2 * cauchy(0, p[0]).density(x); },
                          [=](Real x) { return 2 / kPi * std::atan(x / p[0]); },
                          [=](Real x) { return 2 * cauchy(0, p[0]).above(x); },
                          0,
                          kInfinity,
                          kInfinity,
                          kInfinity};
       },
       {{2.5}, {1e100}}},
      {"Laplace",
       "Laplace(p[0], p[1])",
       kReals,
       [](P p) { return onLine<math::laplace_distribution>(p[0], p[1]); },
       {{1, 2}, {0, 1e-100}}},
      {"Logistic",
       "Logistic(p[0], p[1])",
       kReals,
       [](P p) { return onLine<math::logistic_distribution>(p[0], p[1]); },
       {{1, 2}, {0, 1e100}}},
      {"Weibull",
       "Weibull(p[0], p[1])",
       kReals,
       [](P p) { return boostOn<math::weibull_distribution>(0, kInfinity, p[0], p[1]); },
       {{1.5, 2}, {1, 1e-50}, {0.005, 1}, {2000, 3}}},
      {"Pareto",
       "Pareto(p[0], p[1])",
       kReals,
       [](P p) { return boostOn<math::pareto_distribution>(p[0], kInfinity, p[0], p[1]); },
       {{2, 12}, {1, 1.5}, {1e-20, 0.005}, {1, 1e5}}},
      {"Gumbel",
       "Gumbel(p[0], p[1])",
       kReals,
       [](P p) { return onLine<math::extreme_value_distribution>(p[0], p[1]); },
       {{1, 2}, {0, 1e-100}}},
      {"VonMises",
       "VonMises(p[0], p[1])",
       kReals,
       [](P p) {
         const auto f = [=](Real x) { return std::exp(-2 * p[1] * std::pow(std::sin((x - p[0]) / 2), 2)); };
         const Real reach = 60 / std::sqrt(p[1]);
         return integrated(f, p[0] - reach, p[0] + reach, p[0] - std::numbers::pi, p[0] + std::numbers::pi);
       },
       {{1, 2}, {0, 0}, {0, 1e-12}, {-3, 19.9}, {0, 20}, {0, 1e3}, {0, 1e40}}},
  };
}

std::vector<Family> discrete() {
  constexpr auto kInts = Values::Ints;
  return {
      {"Bernoulli",
       "Bernoulli(p[0])",
       Values::Bools,
       [](P p) { return table(0, {1.0L - p[0], p[0]}); },
       {{0.3}, {0}, {1}, {1e-100}}},
      {"BernoulliLogit",
       "BernoulliLogit(p[0])",
       Values::Bools,
       [](P p) { return table(0, {1, std::exp(static_cast<Real>(p[0]))}); },
       {{0.7}, {-2}, {-900}, {900}}},
      {"Binomial",
       "Binomial(int(p[0]), p[1])",
       kInts,
       [](P p) { return binomial(p[0], p[1]); },
       {{10, 0.3},
        {1, 0.5},
        {47, 0.5},
        {48, 0.5},
        {200, 0.91},
        {1500, 0.5},
        {1e6, 1e-3},
        {3e12, 0.5},
        {5e16, 6e-17},
        {5e16, 1e-15}}},
      {"Poisson",
       "Poisson(p[0])",
       kInts,
       [](P p) { return poisson(p[0]); },
       {{1}, {1e-20}, {0.05}, {23.9}, {24}, {97.5}, {1e4}, {1e12}}},
      {"NegBinomial",
       "NegBinomial(p[0], p[1])",
       kInts,
       [](P p) { return negativeBinomial(p[1], p[1] / (static_cast<Real>(p[0]) + p[1])); },
       {{4, 2}, {0.1, 0.5}, {50, 0.001}, {5, 1e7}, {1e4, 300}, {1e9, 3}}},
      {"Geometric",
       "Geometric(p[0])",
       kInts,
       [](P p) { return negativeBinomial(1, p[0]); },
       {{0.3}, {0.999}, {1e-9}}},
      {"BetaBinomial",
       "BetaBinomial(int(p[0]), p[1], p[2])",
       kInts,
       [](P p) { return betaBinomial(p[0], p[1], p[2]); },
       {{12, 2, 3}, {0, 1, 1}, {40, 0.001, 0.002}, {30, 1e12, 2e12}, {30000, 0.5, 2}, {30000, 4000, 3000}}},
      {"Hypergeometric",
       "Hypergeometric(int(p[0]), int(p[1]), int(p[2]))",
       kInts,
       [](P p) { return hypergeometric(p[0], p[1], p[2]); },
       {{5, 10, 20},
        {25, 20, 10},
        {7, 7, 0},
        {1, 1, 1},
        {300, 900, 100},
        {20, 1e9, 3e9},
        {4e12, 3e12, 7e12}}},
      {"DiscreteUniform",
       "DiscreteUniform(int(p[0]), int(p[1]))",
       kInts,
       [](P p) { return tabulated([](Real) { return 1; }, p[0], p[1]); },
       {{-2, 4}, {3, 3}, {-1e12, -1e12 + 7e4}}},
      {"Categorical",
       "Categorical(p)",
       kInts,
       [](P p) { return table(0, {p.begin(), p.end()}); },
       {{1, 2, 3}, {0, 1, 0, 1, 0}, {5}, {1e-200, 1e-300, 3e-200}}},
      {"Choice",
       "Choice([int(x) for x in p])",
       kInts,
       [](P p) { return tabulated([&](Real k) { return std::ranges::count(p, k); }, -1, 4); },
       {{4, -1, 2, 2}, {4, -1, 0, 1, 0, 0, 3}}},
      {"Delta", "Delta(int(p[0]))", kInts, [](P p) { return table(p[0], {1}); }, {{3}, {-1e15}}},
      {"Posterior",
       "infer { let k ~ Binomial(8, p[0]); observe k != 2; return 9 - k; }",
       kInts,
       [](P p) {
         return tabulated([&](Real k) { return k == 7 ? 0 : binomial(8, p[0]).density(9 - k); }, 1, 9);
       },
       {{0.3}, {1e-5}}},
  };
}

std::vector<Family> compound() {
  constexpr auto kReals = Values::Reals;
  return {
      {"Mixture",
       "Mixture([p[0], 0, 1 - p[0]], [Normal(p[1], 1), Cauchy(0, 1), Logistic(0, 2)])",
       kReals,
       [](P p) { return mixture(p[0], normal(p[1], 1), onLine<math::logistic_distribution>(0, 2)); },
       {{0.3, 4}, {0.75, -500}}},
      {"TruncatedNormal",
       "Truncated(Normal(p[0], p[1]), p[2], p[3])",
       kReals,
       [](P p) {
         const Real peak = std::clamp(p[0], p[2], p[3]), z = (peak - p[0]) / p[1];
         const auto f = [=](Real x) { return std::exp(-(x - peak) / p[1] * (z + (x - peak) / p[1] / 2)); };
         const Real reach = p[1] * std::min<Real>(40, 700 / std::abs(z));
         return integrated(f, peak - reach, peak + reach, p[2], p[3]);
       },
       {{0, 1, -1, 2},
        {0, 1, 0, INFINITY},
        {0, 1, 40, INFINITY},
        {2, 0.02, -9, -1},
        {0, 1, 3, 3.1},
        {1, 1, 0, 1e-20}}},
      {"TruncatedGamma",
       "Truncated(Gamma(p[0], 1), p[1], p[2])",
       kReals,
       [](P p) { return integrated(gamma(p[0], 1).density, p[1], p[1] + 700, p[1], p[2]); },
       {{3, 1, 4}, {2.5, 900, INFINITY}, {40, 0, 0.5}}},
      {"TruncatedPoisson",
       "Truncated(Poisson(p[0]), p[1], p[2])",
       Values::Ints,
       [](P p) { return tabulated(poisson(p[0]).density, std::ceil(p[1]), std::min(p[2], 900.0)); },
       {{3, 1, INFINITY}, {3, 1.5, 6}, {2, 300, INFINITY}, {500, 0, 20}}},
      {"Dirichlet",
       "Beta(p[1], p[0] + p[2])",
       kReals,
       [](P p) { return beta(p[1], p[0] + p[2]); },
       {{1, 2, 3}, {0.001, 0.002, 0.001}, {5, 0.1, 1e6}},
       "sample(Dirichlet(p))[1]"},
      {"Multinomial",
       "Binomial(int(p[0]), (p[1] + p[3]) / (p[1] + p[2] + p[3]))",
       Values::Ints,
       [](P p) { return binomial(p[0], (p[1] + p[3]) / (p[1] + p[2] + p[3])); },
       {{9, 1, 2, 3}, {500, 0, 1, 3}, {1e12, 1, 2, 1}},
       "sample(Multinomial(int(p[0]), [p[1], p[2], 0, p[3], 0])) @ [1, 0, 1, 1, 1]"},
      {"MvNormal",
       "Normal(p[0] - 2, sqrt(3.8))",
       kReals,
       [](P p) { return normal(p[0] - 2, std::sqrt(kQuadraticForm)); },
       {{0}, {1e3}},
       project("MvNormal([p[0], 2, 2]")},
      {"Wishart",
       "Gamma(p[0] / 2, 0.5 / 3.8)",
       kReals,
       [](P p) { return gamma(p[0] / 2, 0.5L / kQuadraticForm); },
       {{2.5}, {7}, {1e5}},
       project("Wishart(p[0]") + " @ [1, -2, 1]"},
      {"InvWishart",
       "InvGamma(p[0] / 2 - 1, 3.8 / 2)",
       kReals,
       [](P p) { return inverseGamma(p[0] / 2 - 1, kQuadraticForm / 2); },
       {{3.5}, {25}, {1e5}},
       project("InvWishart(p[0]") + " @ [1, -2, 1]"},
      {"Iid",
       "Gamma(p[0], 2)",
       kReals,
       [](P p) { return gamma(p[0], 2); },
       {{1}, {6}},
       "sum(sample(Iid(Exponential(2), int(p[0]))))"},
  };
}

}  // namespace

const std::vector<Family>& families() {
  static const std::vector<Family> kAll = [] {
    std::vector<Family> all;
    for (const auto& group : {continuous(), discrete(), compound()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return kAll;
}

}  // namespace shoal::test
