// Marks the kernels and lane functions that can run on a gang of lanes. Needs references to be counted.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void markVectorFunctions(ir::Module& module);

}  // namespace shoal::passes
