// Lowers each draw that has an address to calls of rt/chains/replay.h: it is reused or made, and then scored.
// It also counts the observations that a run survives.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void lowerToReplay(ir::Module& module);

}  // namespace shoal::passes
