// Drops each result of a function that is always one of its parameters, so that callers use their own
// argument. State that is passed into and out of a recursion then stays uniform, or constant, wherever it
// never changes. Needs all calls to be direct.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Returns whether it dropped any.
bool dropEchoedResults(ir::Module& module);

}  // namespace shoal::passes
