// Everything here but von Mises rests on one incomplete beta function. Boost.Math's underflows where these
// must not, and its time grows with the parameters. Extended precision spares every product from overflow.
#include "rt/special/tails.h"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace shoal::rt {
namespace {

using Real = long double;

constexpr Real kEpsilon = 1e-18L;
constexpr Real kNegligible = -42;  // the log of a term's share, below which it is left out
constexpr Real kPi = std::numbers::pi_v<Real>;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The logs of two complementary probabilities.
struct Tails {
  Real lower;
  Real upper;

  static Tails fromLower(Real lower) {
    lower = std::min<Real>(lower, 0);
    return {lower, lower > -1 ? std::log(-std::expm1(lower)) : std::log1p(-std::exp(lower))};
  }
  Tails mirrored() const { return {upper, lower}; }
  double side(bool isUpper) const { return static_cast<double>(isUpper ? upper : lower); }
};

// u - log(1 + u)
Real logShortfall(Real u) {
  if (std::abs(u) > 0.01L) return u - std::log1p(u);
  Real sum = 0;
  for (int k = 11; k >= 2; --k) sum = 1.0L / k - u * sum;
  return sum * u * u;
}

// Stirling's series for lgamma(x) has these coefficients of 1/x, 1/x^3, ...
constexpr std::array<Real, 7> kStirling = {1.0L / 12,   -1.0L / 360,      1.0L / 1260, -1.0L / 1680,
                                           1.0L / 1188, -691.0L / 360360, 1.0L / 156};
constexpr Real kStirlingFrom = 12;

// lgamma(x + a) - lgamma(x), with a small relative error however small a is.
Real logRising(Real x, Real a) {
  Real result = 0;
  while (x < kStirlingFrom) result -= std::log1p(a / x++);
  const Real growth = std::log1p(a / x);
  result += (x - 0.5L) * growth + a * std::log(x + a) - a;
  Real power = 1 / x;
  Real change = -a / (x + a);  // (x / (x + a))^k - 1
  const Real step = change * (2 + change);
  for (const Real coefficient : kStirling) {
    result += coefficient * power * change;
    power /= x * x;
    change += step * (1 + change);
  }
  return result;
}

// lgamma(a) - (a log a - a)
Real gammaExcess(Real a) {
  if (a < kStirlingFrom) {
    int sign = 0;
    return lgammal_r(a, &sign) - a * std::log(a) + a;
  }
  Real series = 0;
  for (size_t k = kStirling.size(); k-- > 0;) series = kStirling[k] + series / (a * a);
  return series / a + std::log(2 * kPi / a) / 2;
}

// The integral over t from 0 to `limit` of exp(fall(t)), where fall(0) is 0 and it then decreases, at first
// with the given slope and curvature.
template <class Function>
Real integrateFall(const Function& fall, Real slope, Real curvature, Real limit) {
  Real end = -2 * kNegligible / (slope + std::sqrt(slope * slope - 2 * kNegligible * curvature));
  while (end < limit && fall(end) > kNegligible) end *= 1.2L;
  return boost::math::quadrature::gauss<Real, 30>::integrate([&](Real t) { return std::exp(fall(t)); }, 0,
                                                             std::min(end, limit));
}

// Beta(a, b) at the point x, with y = 1 - x.
class BetaPoint {
 public:
  BetaPoint(Real a, Real b, Real oddsFor, Real oddsAgainst)
      : a_(a), b_(b), x_(oddsFor / (oddsFor + oddsAgainst)), y_(oddsAgainst / (oddsFor + oddsAgainst)) {}

  // The log of x^a y^b / B(a, b), which is the density of logit x, in Loader's (2000) saddle-point form.
  Real logKernel() const {
    const Real n = a_ + b_;
    const auto deviance = [](Real count, Real expected, Real gap) {
      return std::abs(gap) < count / 2 ? count * logShortfall(-gap / count)
                                       : count * std::log(count / expected) - gap;
    };
    return gammaExcess(n) - gammaExcess(a_) - gammaExcess(b_) - deviance(a_, n * x_, gap()) -
           deviance(b_, n * y_, -gap());
  }

  Tails tails() const {
    const bool large = std::min(a_, b_) > 100;
    const bool low = large ? gap() >= 0 : (a_ + 1) * y_ > (b_ + 1) * x_;
    const BetaPoint point = low ? *this : BetaPoint(b_, a_, y_, x_);
    const Tails result = Tails::fromLower(large          ? point.byQuadrature()
                                          : point.a_ < 1 ? point.bySeries()
                                                         : point.byFraction());
    return low ? result : result.mirrored();
  }

 private:
  Real gap() const { return a_ * y_ - b_ * x_; }

  // Every term is of the order of a, so the upper tail stays accurate when a is tiny.
  Real bySeries() const {
    Real sum = 0;
    Real term = 1;
    for (int k = 1; k < 200 && std::abs(term) > kEpsilon; ++k) {
      term *= (k - b_) * x_ / k;
      sum += term / (a_ + k);
    }
    return a_ * std::log(x_) + logRising(b_, a_) - logRising(1, a_) + std::log1p(a_ * sum);
  }

  // The continued fraction of DiDonato and Morris (1992), by Lentz's method.
  Real byFraction() const {
    const Real lead = gap() + 1;
    Real value = a_ * lead / (a_ + 1);
    Real c = value;
    Real d = 0;
    for (int m = 1; m < 1000; ++m) {
      const Real odd = a_ + (2 * m - 1);
      const Real shared = m * (b_ - m) * x_ / odd;
      const Real numerator = (a_ + (m - 1)) / odd * (a_ + b_ + (m - 1)) * x_ * shared;
      const Real denominator = m + shared + (a_ + m) / (odd + 2) * (lead + m * (1 + y_));
      d = 1 / (denominator + numerator * d);
      c = denominator + numerator / c;
      value *= c * d;
      if (std::abs(c * d - 1) < 10 * kEpsilon) break;
    }
    return logKernel() - std::log(value);
  }

  // The density of logit x is nearly normal or exponential here, where a fraction would be slow.
  Real byQuadrature() const {
    const Real n = a_ + b_;
    const Real small = std::min(x_, y_);
    const auto fall = [&](Real t) {
      const Real change = std::expm1(x_ < y_ ? -t : t);
      return -gap() * t - n * (small * logShortfall(change) - logShortfall(small * change));
    };
    return logKernel() + std::log(integrateFall(fall, gap(), n * x_ * y_, kInfinity));
  }

  Real a_, b_, x_, y_;
};

constexpr Real kMostTerms = 5000;

// The lower tail of a beta-binomial, summed from 0.
Real betaBinomialBySum(Real below, Real above, Real a, Real b) {
  const Real n = below + above - 1;
  // The mass at 0 is B(a, b + n) / B(a, b).
  const Real total = a + b + n;
  Real logScale = gammaExcess(b + n) - gammaExcess(b) - gammaExcess(total) + gammaExcess(a + b) +
                  b * std::log1p(a * n / (b * total)) - n * std::log1p(a / (b + n)) -
                  a * std::log1p(n / (a + b));
  Real term = 1;
  Real sum = 1;
  for (int k = 0; k + 1 < below; ++k) {
    term *= (n - k) * (a + k) / ((k + 1) * (b + (n - k - 1)));
    sum += term;
    if (sum > 1e1000L) {
      logScale += std::log(sum);
      term /= sum;
      sum = 1;
    }
  }
  return logScale + std::log(sum);
}

// The same tail is the chance that a Beta(below, above) exceeds a Beta(a, b). On the logit scale the density
// of the narrower times a tail of the wider is smooth and log-concave, which suits the trapezoidal rule.
Real betaBinomialByIntegral(Real below, Real above, Real a, Real b) {
  const Real variance = 1 / below + 1 / above;
  const Real otherVariance = 1 / a + 1 / b;
  if (otherVariance < variance) return betaBinomialByIntegral(b, a, above, below);
  // Too narrow to be told from a point.
  if (variance < 1e-23L && variance < 1e-7L * otherVariance)
    return BetaPoint(a, b, below, above).tails().lower;
  const auto logTerm = [&](Real s) {
    const Real odds = below / above * std::exp(s);
    return BetaPoint(below, above, odds, 1).logKernel() + BetaPoint(a, b, odds, 1).tails().lower;
  };
  Real peak = 0;
  Real top = logTerm(peak);
  Real step = 1024;
  for (bool level = false; !level && step > 1e-15L * (1 + std::abs(peak));) {
    const Real left = logTerm(peak - step);
    const Real right = logTerm(peak + step);
    level = step <= 0.25L && std::min(left, right) > top - 0.1L;
    if (std::max(left, right) > top) {
      peak += left > right ? -step : step;
      top = std::max(left, right);
    }
    if (!level) step /= 2;
  }
  Real sum = 1;
  for (const Real stride : {-step, step}) {
    Real fall = 0;
    for (int k = 1; k < kMostTerms && fall > kNegligible; ++k) {
      fall = std::min<Real>(logTerm(peak + k * stride) - top, 1);
      sum += std::exp(fall);
    }
  }
  return top + std::log(sum * step);
}

Real betaBinomialLower(Real below, Real above, Real a, Real b) {
  return below <= kMostTerms ? betaBinomialBySum(below, above, a, b)
                             : betaBinomialByIntegral(below, above, a, b);
}

double certainTail(bool allBelow, bool upper) { return allBelow == upper ? -kInfinity : 0; }

}  // namespace

double shoal_log_gamma_tail(Lane* /*lane*/, double shape, double x, double y, bool upper) {
  if (std::isnan(x)) return x;
  if (x <= 0 || x == kInfinity) return certainTail(x > 0, upper);
  // As b grows, b times a Beta(shape, b) tends to the Gamma, with a relative error near max(shape, z)^2 / b.
  const Real z = static_cast<Real>(x) * y;
  const Real reach = 1 + shape + z;
  const Real b = 1e25L * reach * reach;
  return BetaPoint(shape, b, z, b).tails().side(upper);
}

double shoal_log_beta_tail(Lane* /*lane*/, double a, double b, double x, double y, bool upper) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  if (x <= 0 || y == kInfinity) return certainTail(false, upper);
  if (y <= 0 || x == kInfinity) return certainTail(true, upper);
  return BetaPoint(a, b, x, y).tails().side(upper);
}

double shoal_log_beta_binomial_tail(Lane* /*lane*/, double below, double above, double a, double b,
                                    bool upper) {
  // The smaller tail gives the other to full precision. It usually lies on the side away from the mean.
  const auto from = [&](bool lower) {
    return lower ? Tails::fromLower(betaBinomialLower(below, above, a, b))
                 : Tails::fromLower(betaBinomialLower(above, below, b, a)).mirrored();
  };
  const bool lowerFirst = static_cast<Real>(below) * b < static_cast<Real>(above) * a;
  const Tails tails = from(lowerFirst);
  return (tails.side(!lowerFirst) < -0.01 ? tails : from(!lowerFirst)).side(upper);
}

double shoal_log_von_mises_tail(Lane* /*lane*/, double kappa, double angle) {
  if (std::isnan(angle)) return angle;
  if (angle >= std::numbers::pi) return -kInfinity;
  const Real k = kappa;
  const auto fall = [&](Real t) { return -2 * k * std::sin(angle + t / 2) * std::sin(t / 2); };
  const Real half = std::sin(angle / 2.0L);
  const Real integral = integrateFall(fall, k * std::sin(angle), k + kEpsilon, kPi - angle);
  return static_cast<double>(std::log(integral) - 2 * k * half * half);
}

}  // namespace shoal::rt
