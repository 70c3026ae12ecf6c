// Gives each draw of the model an address, as a second operand of its `sample`: a 64-bit hash of its call
// path, loop counts and site, and of the shape of what it gives. Addresses differ within a run, and agree
// between variants that are the same up to this pass.
//
// Draws inside samplers and queries have none, and nor has a `Delta`, which is no choice. Where a value could
// not be scored again (passes/support.h), and for an `infer` with particles, the draw that has the address is
// the seed of their random numbers.
#pragma once

#include <span>

#include "ir/builder.h"

namespace shoal::passes {

void addAddresses(ir::Module& module);

// Emits the hash of some leaves, which goes on from `hash`.
ir::Value* hashInto(ir::Builder& code, ir::Value* hash, std::span<ir::Value* const> leaves);

inline bool isAddressed(const ir::Op& op) { return op.code == ir::Code::Sample && op.operands.size() == 2; }

}  // namespace shoal::passes
