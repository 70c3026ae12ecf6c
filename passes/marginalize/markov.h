// Ancestor sampling costs O(1) a step only if the past matters through the last state alone. A belief that is
// updated all along a series of draws depends on every one of them, so few steps could sample ancestors.
#pragma once

#include "passes/marginalize/groups.h"

namespace shoal::passes::conjugate {

// Refuses the draws of each group that a loop or a recursion carries and updates while it draws something
// else. Returns whether there was one.
bool keepMarkov(Flow& flow, const Groups& groups, const Copy& copy, const ir::Effects& effects);

}  // namespace shoal::passes::conjugate
