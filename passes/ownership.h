// Inserts the counting of references, so that each is released after its last use and an array that nothing
// else holds is updated in place (Reinking et al., "Perceus", 2021; borrowed parameters as in Ullrich and de
// Moura, "Counting immutable beans", 2019). It also inserts `stop_if_dead`, which needs to know what is held.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void countReferences(ir::Module& module);

}  // namespace shoal::passes
