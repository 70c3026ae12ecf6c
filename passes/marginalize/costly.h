// Graphs of Gaussians that would cost far more than they save.
#pragma once

#include "passes/marginalize/groups.h"

namespace shoal::passes::conjugate {

// Refuses the draws of a graph whose means multiply its own values, for it would realise most of them, and of
// one in which each step adds up all the steps before, for it would be dense. Returns whether there was one.
bool refuseCostly(Flow& flow, const Groups& groups, const Copy& copy);

}  // namespace shoal::passes::conjugate
