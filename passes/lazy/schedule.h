// Reorders the operations of one region so that each draw waits for the first observation that needs it, and
// each observation comes as soon as its draws have been made. Checks run as soon as they can.
#pragma once

#include "passes/lazy/hazards.h"

namespace shoal::passes {

// Returns whether anything moved.
bool reorder(ir::Module& module, Hazards& hazards, ir::Region& region);

// Notes the same text at each operation of that kind inside `op`.
void noteEach(ir::Module& module, ir::Op* op, ir::Code code, const std::string& text);

}  // namespace shoal::passes
