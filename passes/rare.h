// An outcome of probability one in a million may still decide the answer: it may be all that explains the
// data, or cost a fortune. No number of sweeps that all miss it shows that anything is amiss. So a discrete
// draw in the model's own function is made through a proposal that gives each rare outcome a few particles.
// A draw that has no rare outcome stays as it is.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void coverRareOutcomes(ir::Module& module);

}  // namespace shoal::passes
