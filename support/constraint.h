// The kinds of support that a continuous parameter can have.
#pragma once

#include <cstdint>

namespace shoal {

enum class Constraint : uint8_t {
  Interval,    // each real lies between two bounds, which may be infinite
  Simplex,     // each vector is positive and sums to 1
  Covariance,  // each matrix is symmetric and positive definite
};

}  // namespace shoal
