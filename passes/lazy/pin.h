// Where a condition leaves a discrete draw one value, and nothing else uses the draw, observes that value
// instead. Unlike a sum over the values this keeps the distribution in sight, so a conjugate parent stays
// marginalised, and the support need not be small.
#pragma once

#include "passes/lazy/hazards.h"

namespace shoal::passes {

// Returns whether it changed the region.
bool pinDraws(ir::Module& module, Hazards& hazards, ir::Region& region);

}  // namespace shoal::passes
