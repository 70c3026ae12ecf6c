// Says of each draw and observation which rule marginalised it, or which use prevented that.
#pragma once

#include "passes/marginalize/groups.h"

namespace shoal::passes::conjugate {

void addNotes(ir::Module& module, const Flow& flow, const Groups& groups);

}  // namespace shoal::passes::conjugate
