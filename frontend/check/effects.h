// What code may do where, followed through calls: a constant may not draw, a density may not observe, and so
// on.
#pragma once

#include <set>

#include "frontend/check/tree.h"
#include "frontend/faults.h"

namespace shoal::frontend {

// The bits of what an Op node does that is not allowed everywhere.
uint32_t effectOf(const Node& operation);

// Returns the globals that have an initializer, each after those that it reads.
std::vector<Global*> checkEffects(const std::vector<Global*>& globals,
                                  const std::vector<Instance*>& distributions,
                                  const std::set<const Function*>& functions, Faults& faults);

}  // namespace shoal::frontend
