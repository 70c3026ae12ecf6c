// Inlines, resolves closures and distributions whose case is known, folds constants and small arrays, merges
// equal expressions, flattens control, and drops what nothing uses. It ignores shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void simplify(ir::Module& module);

}  // namespace shoal::passes
