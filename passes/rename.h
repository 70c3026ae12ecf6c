// Replaces an operation without a search for the uses of its results.
#pragma once

#include "ir/builder.h"

namespace shoal::passes {

// Defines `names`, which another operation used to define, as `values`. `simplify` removes the block again.
inline void rename(ir::Builder& out, const ir::Values& values, const ir::Values& names) {
  ir::Op* block = out.block({});
  out.inside(block).exit(block, values);
  ir::takeResults(block, names);
}

}  // namespace shoal::passes
