// Algebraic rules. None removes a run-time error, and none keeps an array alive past an update of it, which
// would turn that update into a copy.
#pragma once

#include <optional>

#include "passes/simplify/emitter.h"

namespace shoal::passes {

// The values that can stand for the results of `op`, emitting what they need.
std::optional<ir::Values> fold(Emitter& out, const ir::Op& op);

// Whether the elements of this array are known one by one.
bool isSpelledOut(const ir::Value* array);

}  // namespace shoal::passes
