// Records in a module's schema what `--method auto` goes by before it has run anything.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void noteTraits(ir::Module& module);

}  // namespace shoal::passes
