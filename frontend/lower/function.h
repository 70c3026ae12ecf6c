// Lowers one function's typed tree to SSA.
#pragma once

#include "frontend/lower/module.h"

namespace shoal::frontend {

void lowerFunction(ModuleLowering& module, const Function& source, ir::Function& lowered);

}  // namespace shoal::frontend
