// Holds a particle's own short array of numbers as separate scalars, if its length never changes. A vector or
// a small matrix that a varying loop carries then needs no heap, and its code runs on vector lanes.
//
// First such arrays cross joins and calls as scalars, and known lengths become constants, so that `simplify`
// spells out the loops over them. Once that is done, an index that is still unknown selects among the
// scalars. Needs shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Takes one of those steps. Returns whether it changed anything, in which case shapes are out of date.
bool unpackArrays(ir::Module& module);

}  // namespace shoal::passes
