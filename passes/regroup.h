// Keeps the lanes full in a recursion that draws, where the particles of a gang soon go their own ways.
//
// The kernel and the recursive functions are cut into stages: one for each function's start, and one for what
// follows each call. A call saves the caller's live values in a frame, and hands the particle over to the
// callee's stage; a return hands it to the stage after the call. Particles queue for each stage, and so form
// new gangs with whichever others of their block have reached it, at any depth. Past the last frame, a
// particle calls the original function alone. Needs the vector functions to be marked.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void regroupRecursions(ir::Module& module);

}  // namespace shoal::passes
