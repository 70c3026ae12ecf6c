// Between a continuous value and unconstrained coordinates.
#pragma once

#include <span>
#include <vector>

#include "rt/heap/heap.h"
#include "support/constraint.h"

namespace shoal::rt {

struct Transform {
  Constraint constraint;
  double lower, upper;  // of an interval

  // A value is a real, or else nested arrays of them, to whose innermost parts the constraint applies.
  void unconstrain(double value, std::vector<double>& position) const;
  void unconstrain(const Array* value, std::vector<double>& position) const;

  // These take their coordinates from the front of `position`, and add to `logJacobian`.
  double constrain(std::span<const double>& position, double& logJacobian) const;
  Array* constrain(const Array* like, std::span<const double>& position, double& logJacobian) const;
};

}  // namespace shoal::rt
