// Tracks and --trace describe a filter on its way through the data. Chains and enumeration take no such way,
// so a sweep of `smc` supplies them.
#pragma once

#include "rt/auto/study.h"

namespace shoal::rt {

// Does nothing unless the conclusion lacks them, and the model or the user asks for them.
void addFilter(Study& study, const Budget& budget, Conclusion& conclusion);

}  // namespace shoal::rt
