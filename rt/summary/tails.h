// Whether a mean hangs on a few extreme draws. Its estimated error is then too small more often than not, and
// if the variance is infinite no number of draws mends that.
#pragma once

#include <span>

#include "rt/summary/sample.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

// The effective number of terms that make up a sum of squares.
class Carriers {
 public:
  void add(double term) {
    squares_ += term * term;
    fourths_ += term * term * term * term;
  }
  bool areFew() const { return squares_ * squares_ < kFew * fourths_; }

 private:
  static constexpr double kFew = 20;
  double squares_ = 0;
  double fourths_ = 0;
};

// Whether the tail is clearly too heavy for a variance. Needs the variable's median and ESS. The runs' values
// are finite reals, and their masses sum to 1.
bool hasHeavyTail(const Variable& variable, std::span<const DrawRun> runs);

// The same of the weights of the particles, or of the founders that they descend from.
bool hasHeavyWeights(std::span<const Draws> sweeps);

}  // namespace shoal::rt
