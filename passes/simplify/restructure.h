// Puts control into its plainest form. Whatever need not be inside a construct moves out of it, since all
// that a divergent construct holds is under varying control.
#pragma once

#include "passes/simplify/emitter.h"

namespace shoal::passes {

// Emits an `if`, `block` or `loop` whose regions are complete, and returns the values that stand for its
// results. If control never comes out of it, the emitter's region has ended afterwards.
ir::Values emitConstruct(Emitter& out, ir::Op* op);

}  // namespace shoal::passes
