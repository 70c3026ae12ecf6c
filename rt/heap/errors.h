// Raising a run-time error at the place in the model that a lane has reached.
#pragma once

#include <string>

#include "rt/abi.h"
#include "support/diagnostic.h"

namespace shoal::rt {

// A `site` of 0 stands for the lane's own, or else that of the nearest enclosing lane that has one.
[[noreturn]] void raiseAt(const Lane* lane, int64_t site, std::string message, std::string hint = {});

// Rethrows the exception being handled. One that has no place, as when memory runs out, gets the lane's.
[[noreturn]] void rethrowAt(const Lane* lane);

}  // namespace shoal::rt
