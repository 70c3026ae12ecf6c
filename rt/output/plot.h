// Small charts as inline SVG, styled by the page's classes. They hold no text but numbers.
#pragma once

#include <string>
#include <vector>

#include "rt/summary/summary.h"

namespace shoal::rt {

// Values at evenly spaced positions. One that is not finite leaves a gap.
using Curve = std::vector<double>;

std::string plotHistogram(const Histogram& histogram);

// A colour for each curve. Each runs from position 0 to `length` - 1, or at steps of 1 if `length` is 0.
std::string plotCurves(const std::vector<Curve>& curves, size_t length, bool fromZero);

// A line inside a band, with the first value at position `first`.
std::string plotBand(const Curve& low, const Curve& middle, const Curve& high, size_t first);

}  // namespace shoal::rt
