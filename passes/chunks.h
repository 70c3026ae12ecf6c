// Cuts a very long function that runs on no lanes into several, since LLVM's time grows faster than a
// function's length.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void cutIntoChunks(ir::Module& module);

}  // namespace shoal::passes
