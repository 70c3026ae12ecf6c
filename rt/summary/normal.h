// The standard normal quantile, in a file of its own because Boost.Math is slow to compile.
#pragma once

namespace shoal::rt {

double normalQuantile(double probability);  // infinite at 0 and 1

}  // namespace shoal::rt
