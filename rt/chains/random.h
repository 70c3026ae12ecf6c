// The random numbers that a chain itself uses, for proposals and decisions.
#pragma once

#include <cmath>
#include <numbers>

#include "rt/abi.h"

namespace shoal::rt {

// A step of a random walk that changes the log prior by more, up or down, is refused before the model runs on
// it: at a value that the prior all but excludes, a sound model may overflow. The rule is symmetric, and so
// exact.
constexpr double kWildestChange = 50;

class Random {
 public:
  explicit Random(uint64_t key) : state_(key) {}

  uint64_t bits() { return mix(state_ += kDrawStride); }               // also the key of a new stream
  double uniform() { return (double(bits() >> 12) + 0.5) * 0x1p-52; }  // in (0, 1)
  size_t below(size_t count) { return size_t(uniform() * double(count)); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  bool accepts(double logRatio) { return logRatio >= 0 || std::log(uniform()) < logRatio; }  // never a NaN

 private:
  uint64_t state_;
};

}  // namespace shoal::rt
