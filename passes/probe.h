// For a variant that probes: each observation first tells the runtime (rt/debug/probe.h) its log density, and
// which element of the data it observes. It runs after the passes that move and marginalise, so that it
// changes nothing that they do.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void insertProbes(ir::Module& module);

}  // namespace shoal::passes
