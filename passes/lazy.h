// Brings each draw next to the observation that judges it. docs/structure.md gives the rules.
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

// Fuses loops that draw with those that observe, and sums out small finite draws.
void makeLazy(ir::Module& module, const Variant& variant);

// Sinks draws and raises observations within each region. It sees more once elements have been forwarded.
void scheduleDraws(ir::Module& module);

// Sums out the small finite draws that makeLazy left for marginalisation, and that it did not take.
void sumRemainingDraws(ir::Module& module);

}  // namespace shoal::passes
