// Gives closed ranges, and `while` loops that count up or down, the form of a half-open range.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void normalizeRanges(ir::Module& module, ir::Region& region);

}  // namespace shoal::passes
