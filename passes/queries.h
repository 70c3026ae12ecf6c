// Compiles a small exact `infer` into loops over its choices, where its captures hold varying reals and so no
// answer would ever be reused, or where it is too small to be worth looking up. The loops run on vector lanes
// and build no posterior: they add up just what one density, draw or evidence needs. A query that turns out
// large, empty or faulty goes to the runtime.
//
// It also drops the parts of any posterior that nothing reads. Needs shapes.
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

// Returns whether it made any loops, in which case shapes are out of date.
bool spellOutQueries(ir::Module& module, Variant::Form form);

}  // namespace shoal::passes
