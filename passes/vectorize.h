// Marks the kernels and lane functions that can run on a gang of lanes. Needs references to be counted.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Whether it owns no reference, and has nothing else that needs a particle to itself.
bool fitsGang(const ir::Function& function);

void markVectorFunctions(ir::Module& module);

}  // namespace shoal::passes
