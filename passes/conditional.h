// Lowers addressed draws for conditional SMC: each is made as usual and then passed through the runtime's
// log, which gives the retained particle its retained value instead (rt/population/lineages.h).
//
// With `ancestors`, each step of a Markov loop (markov.h) is first *rehearsed*: a copy of as many steps as
// the loop remembers reads the retained draws, which are uniform, and weighs each particle by their density.
// A particle that differs from the retained one in a matched value gets no weight. The runtime picks the
// retained particle's ancestor by those weights, and then undoes them.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void lowerConditional(ir::Module& module, bool ancestors);

}  // namespace shoal::passes
