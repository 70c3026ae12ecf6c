// Writes the marginalised code from the analysed copy. It replaces the body of `root`. A callee in which
// nothing is symbolic stays the function that it was.
#pragma once

#include "passes/marginalize/groups.h"

namespace shoal::passes::conjugate {

void rewrite(ir::Module& module, ir::Function& root, const Copy& copy, const Flow& flow,
             const Groups& groups);

}  // namespace shoal::passes::conjugate
