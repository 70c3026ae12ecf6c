// Keeps a particle's short, ragged list in columns instead of on the heap, so that the code which reads and
// updates it runs on vector lanes and resampling it counts no references.
//
// It applies to an array of numbers that the model's loop carries and updates, and of which only one version
// is ever live. The array becomes its length; its first elements live in particle variables that come into
// being as they are needed, and any beyond those in a heap array. Needs shapes.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// Returns whether it changed anything, in which case shapes are out of date.
bool moveArraysToTables(ir::Module& module);

}  // namespace shoal::passes
