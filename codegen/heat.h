// Which functions a sweep may spend long in.
#pragma once

#include <unordered_set>

#include "ir/ir.h"

namespace shoal::codegen {

// Those that a loop, a recursion or a query reaches, and those with a loop that counts or weighs. Any other
// loop is mostly a sampler's, which soon ends.
std::unordered_set<const ir::Function*> hotFunctions(const ir::Module& module);

}  // namespace shoal::codegen
