// Places checkpoints. Under uniform control one stands between an observation and the next draw.
//
// Observations under varying control normally only add weight. Where a whole run of them lies there, or the
// user wrote `resample` or `track`, the statement gets checkpoints of its own and is wrapped in a block
// marked kResumable, for the cps pass. Needs shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

constexpr int64_t kResumable = 1;

void placeCheckpoints(ir::Module& module);

}  // namespace shoal::passes
