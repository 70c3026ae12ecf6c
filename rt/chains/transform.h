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

  // A value may round far from where its coordinate puts it, as most of Beta(0.001, 0.001) does. There the
  // density is taken as a power of the distance from the bound: with f its logarithm, it is
  // f(value) + stretch * (f(value) - f(anchor)). Elsewhere the anchor is the value.
  struct Tail {
    double anchor;
    double stretch;
  };
  Tail tailAt(double coordinate, double value) const;
};

}  // namespace shoal::rt
