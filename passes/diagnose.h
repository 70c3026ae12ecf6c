// Looks for statistical bugs in a model, as the frontend lowered it. docs/debugging.md describes each.
#pragma once

#include "ir/ir.h"
#include "support/checks.h"

namespace shoal::passes {

Checks diagnose(const ir::Module& module);

}  // namespace shoal::passes
