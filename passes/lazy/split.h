// Turns one observation of a whole array into one for each element, which can then be made as it is drawn:
// an array under an Iid, a conjunction that a loop builds up or leaves early, and a log weight that a loop
// adds up.
#pragma once

#include "passes/lazy/hazards.h"

namespace shoal::passes {

// Returns whether it changed the region.
bool splitObservations(ir::Module& module, Hazards& hazards, ir::Region& region);

}  // namespace shoal::passes
