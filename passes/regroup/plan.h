// Which calls of a kernel become stages, and what a particle must remember at each.
#pragma once

#include <optional>
#include <vector>

#include "ir/effects.h"
#include "ir/structure.h"

namespace shoal::passes::regroup {

// An operation, by where it stands.
struct Place {
  const ir::Region* region;
  size_t position;

  const ir::Op* op() const { return region->ops[position]; }
};

struct Site {
  const ir::Function* caller;
  std::vector<Place> path;  // from the caller's body inwards; the last is the call
  ir::Values saved;

  const ir::Op* call() const { return path.back().op(); }
};

struct Plan {
  std::vector<const ir::Function*> functions;  // the kernel, and then those whose calls are cut
  std::vector<Site> sites;
  // The parameters that always receive the same uniform parameter of the kernel, with those themselves.
  ir::Substitution invariants;
};

// Nothing if the kernel has no such recursion, or if its stages would be too large.
std::optional<Plan> planStages(const ir::Function& kernel, const ir::Effects& effects);

}  // namespace shoal::passes::regroup
