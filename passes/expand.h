// Lowers `sample` and `observe` to their distribution's methods: a draw is random, or one of the choices that
// enumeration goes through.
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

void expandDistributions(ir::Module& module, Variant::Form form);

}  // namespace shoal::passes
