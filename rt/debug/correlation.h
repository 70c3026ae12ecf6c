// Correlated inputs: of the pairs of columns that a model draws from independently, those that are not.
#pragma once

#include "rt/debug/datum.h"

namespace shoal::rt {

// At most one for each line, on its strongest pair. `threshold` is the |r| above which a pair counts.
std::vector<Diagnostic> warnOfCorrelation(const Schema& schema, const std::vector<Checks::Pair>& pairs,
                                          const Inputs& inputs, double threshold);

}  // namespace shoal::rt
