// Lets a loop run ahead of an observation that might have killed the particle, without raising for it.
#pragma once

#include "passes/lazy/hazards.h"
#include "passes/loops/indexes.h"

namespace shoal::passes {

struct QuietLoop {
  // A copy that gives up an iteration where the original would raise, and has a flag that says so as a last
  // argument, not yet given its initial value, and result. Such a particle runs the original once the
  // observation is past, and so dies or raises just as it would have. Null if the original cannot raise.
  ir::Op* loop;
};

// Nothing if there is no such copy: a loop that draws, for one, cannot be run a second time.
std::optional<QuietLoop> quieten(ir::Module& module, Hazards& hazards, Indexes& indexes, ir::Op* loop);

}  // namespace shoal::passes
