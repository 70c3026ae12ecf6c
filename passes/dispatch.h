// Turns each `invoke` that is left into a test of the tag and direct calls, for the cases that the program
// builds.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Returns whether there was any.
bool lowerDispatch(ir::Module& module);

}  // namespace shoal::passes
