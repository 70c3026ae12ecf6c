// The random numbers that a chain itself uses, for proposals and decisions.
#pragma once

#include <cmath>
#include <numbers>

#include "rt/abi.h"

namespace shoal::rt {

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
