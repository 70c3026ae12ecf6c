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

  // These take their coordinates from the front of `position`, and add to `logJacobian`. Many coordinates
  // give the last real before a bound, as most of Beta(0.001, 0.001) does. There the Jacobian spreads that
  // real's mass over them, if it is added to the method `logdraw` (rt/library/common/draws.ppl).
  double constrain(std::span<const double>& position, double& logJacobian) const;
  Array* constrain(const Array* like, std::span<const double>& position, double& logJacobian) const;
};

}  // namespace shoal::rt
