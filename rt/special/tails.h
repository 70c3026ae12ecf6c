// The tail probabilities that the library cannot reach through elementary functions, on the log scale.
// Each takes bounded time at any arguments, and gives NaN at a point that is NaN.
#pragma once

#include "rt/abi.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
namespace shoal::rt {

// Of Gamma(shape, 1) at x * y, where y is positive.
double shoal_log_gamma_tail(Lane* lane, double shape, double x, double y, bool upper);

// Of Beta(a, b) at x / (x + y), which is 0 unless x is positive and 1 unless y is.
double shoal_log_beta_tail(Lane* lane, double a, double b, double x, double y, bool upper);

// Of BetaBinomial(below + above - 1, a, b), between its lowest `below` values and the other `above`.
double shoal_log_beta_binomial_tail(Lane* lane, double below, double above, double a, double b, bool upper);

// The integral of exp(kappa (cos t - 1)) from `angle` to pi.
double shoal_log_von_mises_tail(Lane* lane, double kappa, double angle);

}  // namespace shoal::rt
}
// NOLINTEND(readability-identifier-naming)
