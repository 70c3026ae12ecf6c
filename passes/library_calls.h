// Recognises calls of the library's functions that a pass knows by name. They are `@outline`, so they are
// still there to be found.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

// A copy's name has a suffix after a dot, and a user's function has a place in the source.
inline bool callsLibrary(const ir::Op& op, std::string_view name) {
  if (op.code != ir::Code::Call || op.callee->where) return false;
  const std::string_view whole = op.callee->name;
  return whole.substr(0, whole.find('.')) == name;
}

}  // namespace shoal::passes
