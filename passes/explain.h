// What became of each draw, observation and loop of a model, for `shoal explain`.
#pragma once

#include <vector>

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

// `source` is the module as the frontend gave it, and `compiled` the same after all the passes. Returns one
// note for each place, in source order.
std::vector<ir::Note> explain(const ir::Module& source, const ir::Module& compiled, const Variant& variant);

}  // namespace shoal::passes
