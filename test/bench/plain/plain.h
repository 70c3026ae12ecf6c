// What the plain C++ programs share: the standard library's random numbers, textbook densities and a clock.
#pragma once

#include <chrono>
#include <cmath>
#include <numeric>
#include <random>

namespace plain {

struct Random : std::mt19937_64 {
  using std::mt19937_64::mt19937_64;
};

}  // namespace plain

// Every distribution draws through this. libstdc++'s takes two long double logarithms of constants, which GCC
// folds and Clang computes at each call, at twenty times the cost of the draw.
template <>
inline double std::generate_canonical<double, 53>(plain::Random& random) {
  return double(random() >> 11) * 0x1p-53;
}

namespace plain {

constexpr double kLogSqrtTwoPi = 0.9189385332046728;

inline double uniform(Random& random) { return std::uniform_real_distribution()(random); }

inline double laplace(Random& random, double location, double scale) {
  const double u = uniform(random) - 0.5;
  return location - std::copysign(scale * std::log(1 - 2 * std::abs(u)), u);
}

// The index whose share of the weights covers one uniform draw.
template <class Weights>
int categorical(Random& random, const Weights& weights) {
  double left = std::accumulate(weights.begin(), weights.end(), 0.0) * uniform(random);
  int index = 0;
  while (index + 1 < std::ssize(weights) && (left -= weights[index]) > 0) ++index;
  return index;
}

inline double square(double x) { return x * x; }

inline double logNormal(double x, double mean, double sd) {
  return -0.5 * square((x - mean) / sd) - std::log(sd) - kLogSqrtTwoPi;
}

inline double logLaplace(double x, double location, double scale) {
  return -std::abs(x - location) / scale - std::log(2 * scale);
}

inline double logCauchy(double x, double location, double scale) {
  return -std::log(M_PI * scale * (1 + square((x - location) / scale)));
}

inline double logPoisson(double k, double rate) { return k * std::log(rate) - rate - std::lgamma(k + 1); }

inline double logNegBinomial(double k, double mean, double dispersion) {
  return std::lgamma(k + dispersion) - std::lgamma(dispersion) - std::lgamma(k + 1) +
         dispersion * std::log(dispersion / (mean + dispersion)) + k * std::log(mean / (mean + dispersion));
}

inline double logBernoulliLogit(bool x, double odds) { return -std::log1p(std::exp(x ? -odds : odds)); }

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace plain
