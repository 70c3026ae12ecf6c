// An array that is only extended in order to be read, as in Categorical(concat(counts, [alpha])), is never
// built: its readers go to the shorter array or to the new element.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Leaves the `push` itself for removeDeadCode.
void readThroughPushes(ir::Module& module, ir::Function& function);

}  // namespace shoal::passes
