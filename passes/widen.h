// Makes every change of shape explicit, as a `widen`. Needs shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void insertWidening(ir::Module& module);

}  // namespace shoal::passes
