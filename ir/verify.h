// Checks that a module obeys ir/ops.def: structure, scope and types.
#pragma once

#include "ir/ir.h"

namespace shoal::ir {

// Throws std::logic_error, naming the function and the operation, since a fault here is the compiler's own.
void verify(const Module& module);

}  // namespace shoal::ir
