// Runs a plain loop over a row of a shared array once for each row, where that array is made, and leaves a
// look-up in its place. So `Categorical(moves[state])` neither sums nor checks its weights for each draw.
//
// A plain loop visits the row's elements, depends on nothing else and cannot fail. A shared array is data, a
// constant, or a uniform value at the top of the model. The library's `_is_shared` asks whether such a loop
// is as good as free, and this pass answers. Needs shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Returns whether it changed anything, in which case shapes are out of date.
bool tabulateRows(ir::Module& module);

}  // namespace shoal::passes
