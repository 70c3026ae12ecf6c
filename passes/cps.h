// Aligns the checkpoints that lie under varying control. Each block that the checkpoint pass marked becomes
//
//     loop { run each particle to its next checkpoint;  leave unless any is unfinished;  checkpoint }
//
// A particle's continuation is plain data, so resampling copies it: a resume point, the live values, and
// the calls that it is in (passes/cps/stack.h). Finished particles wait, and are resampled with the rest.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Returns whether it converted anything, in which case shapes are out of date.
bool convertToContinuations(ir::Module& module);

}  // namespace shoal::passes
