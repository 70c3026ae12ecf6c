// Weighted quantiles in linear time, and histograms.
#pragma once

#include <span>
#include <vector>

#include "rt/summary/sample.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

// In each, the runs' values are reals, none is NaN, and their masses sum to 1.

// For each probability, in rising order, the least value at which the cumulative mass reaches it. `low` and
// `high` are the least and greatest finite values.
std::vector<double> quantiles(std::span<const DrawRun> runs, double low, double high,
                              std::span<const double> probabilities);

// The same by interpolation within narrow bins, which takes one pass and errs by far less than sampling does.
// Nothing if an atom or a long tail crowds one bin.
std::vector<double> binnedQuantiles(std::span<const DrawRun> runs, double low, double high,
                                    std::span<const double> probabilities);

// Of the values from `low` to `high`. Whole numbers get bins that hold equally many of them.
Histogram histogramOf(std::span<const DrawRun> runs, double low, double high, bool whole);

}  // namespace shoal::rt
