// Makes each array of constants a global, so that it is built once and reading it is uniform.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void hoistConstantArrays(ir::Module& module);

}  // namespace shoal::passes
