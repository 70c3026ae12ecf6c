// Replaces a draw among a few values, which one observation uses and nothing else, by the sum over those
// values of their mass times that observation's weight.
#pragma once

#include "passes/lazy/hazards.h"

namespace shoal::passes {

// With `sparesConjugates`, it leaves alone whatever marginalisation might want: an observation under a
// distribution, and a draw with random parameters. Returns whether it changed the region.
bool sumFiniteDraws(ir::Module& module, Hazards& hazards, ir::Region& region, bool sparesConjugates);

}  // namespace shoal::passes
