// For `shoal simulate`: an observation of data draws that data anew. It runs before every other pass.
//
// The runtime replaces each number in the data by a handle to a cell (rt/simulate/cells.h). Handles are
// copied like any other word, so they follow the data through arrays, records, calls and closures. This pass
// makes every operation that computes with a word ask for the cell's current value, and makes `observe` fill
// the cell. A bool has no room for a handle, so bools are stored and passed as ints.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void drawObservedData(ir::Module& module);

}  // namespace shoal::passes
