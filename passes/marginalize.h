// Replaces a draw by a belief about it wherever a conjugate child can reach it. Conjugate children
// update the belief, and any other use draws the value from it. The algebra is in rt/library/beliefs/.
//
//   copy     a private copy of the code, in which each call has a callee of its own
//   flow     which values may be symbolic, and of what kind
//   groups   which draws share a store, and how that is held
//   rewrite  the code that threads the stores, through `forms`, `store` and `sites`
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

// Keeps the parameter checks of conjugate children, and what may be multiples of an inverse Wishart, from
// being inlined before `marginalize` has seen them.
void holdChecks(ir::Module& module, const Variant& variant);

void marginalize(ir::Module& module, const Variant& variant);

}  // namespace shoal::passes
