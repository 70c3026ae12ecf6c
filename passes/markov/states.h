// Before addresses, for `pgas`: turns `x += sample(d)` into a draw of x itself, where that helps to prove the
// model Markov (markov.h). A chain retains draws, and given only its increments a state depends on all the
// past.
//
// A sum that depends on a parameter stays as it is. So the parameters' steps between sweeps, which hold the
// draws still, see the posterior that the model's author chose for them.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void drawStates(ir::Module& module);

}  // namespace shoal::passes
