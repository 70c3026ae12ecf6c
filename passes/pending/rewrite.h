// Writes the code that passes cells around, from the planned copy. It replaces the body of `root`.
#pragma once

#include "passes/pending/plan.h"

namespace shoal::passes::pending {

void rewrite(ir::Module& module, ir::Function& root, const Plan& plan);

}  // namespace shoal::passes::pending
