// How much a mean over weighted particles is worth, given that many of them are related.
#pragma once

#include <span>

#include "rt/summary/sample.h"

namespace shoal::rt {

// The variance of a weighted mean, if these groups of draws are independent.
class GroupedVariance {
 public:
  // `deviation` is the group's sum of mass * (value - mean). Dividing by 1 - mass undoes the pull of the
  // group on the mean (MacKinnon and White 1985, HC2), without which a few groups would seem to agree.
  void add(double mass, double deviation) {
    if (mass < kWhole) sum_ += deviation * deviation / (1 - mass);
  }
  double variance() const { return sum_; }

 private:
  static constexpr double kWhole = 1 - 1e-9;
  double sum_ = 0;
};

struct Worth {
  double ess = 0;
  // A family is the descendants of one particle, at the latest resampling since which the value has not
  // changed. Their effective number bounds `ess`.
  double families = 0;
};

// The runs' values are reals, and their masses sum to 1. (value - mean) * scale is of order 1; a scale of 0
// says that the values have no finite spread.
Worth worthOf(const Sample& sample, std::span<const DrawRun> runs, double mean, double scale);

}  // namespace shoal::rt
