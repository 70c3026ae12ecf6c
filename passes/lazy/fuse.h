// Moves each loop that fills an array with draws into the next loop of its region that observes the elements.
// What stands between them and needs the finished array is postponed until after both.
#pragma once

#include "passes/lazy/hazards.h"
#include "passes/loops/indexes.h"

namespace shoal::passes {

// With `sparesConjugates`, elements that marginalisation is likely to take are not drawn at a random index.
// Returns whether it changed the region.
bool fuseLoops(ir::Module& module, Hazards& hazards, Indexes& indexes, ir::Region& region,
               bool sparesConjugates);

}  // namespace shoal::passes
