// Cells pay where a later cycle reads them a few at a time and observes in between. They do not where
// something needs them all first, where a draw chooses among them, or where the loops have been fused.
#pragma once

#include "passes/pending/plan.h"

namespace shoal::passes::pending {

Cycles chooseCycles(const Survey& survey);

}  // namespace shoal::passes::pending
