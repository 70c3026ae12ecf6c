// Where a loop changes just one row of an array of arrays, takes the row out before it and stores it
// afterwards. The loop then fills a plain array, and a loop around it writes one element an iteration.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void extractRows(ir::Module& module, ir::Function& function);

}  // namespace shoal::passes
