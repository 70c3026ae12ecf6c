// In a counted loop that writes element t of an array, reads elements t, t - 1, ... from values that the loop
// carries. The array is then only written there, and asked for its length, so later passes see a plain state.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void forwardElements(ir::Module& module);

}  // namespace shoal::passes
