// The schema of a checked program: its inputs, tracks and result.
#pragma once

#include "frontend/check/program.h"
#include "support/schema.h"

namespace shoal::frontend {

size_t leafCount(Type type);
// Where a field of a tuple, record or optional begins among its leaves.
size_t firstLeaf(Type type, size_t field);

Schema describe(Program& program, const std::vector<SourceFile>& files);

}  // namespace shoal::frontend
