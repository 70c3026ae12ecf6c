// Proves a model Markov, for ancestor sampling.
//
// A loop is Markov if all particles take its steps together, and if, once the draws of a few steps are given,
// no later draw or weight depends on anything that was drawn before those steps. Where some scalars are never
// forgotten, it is still Markov among the particles that agree on them. A model is Markov if that holds of
// its loops that both draw and weigh. The proof looks inside no function but the model.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.h"

namespace shoal::passes {

struct MarkovLoop {
  ir::Op* loop;
  int order = 1;       // how many steps it takes to forget
  ir::Values matched;  // as a step begins, an ancestor must have the retained particle's values of these
  // The proof leaves out so many first steps, after which conditions such as `t > 0` are settled.
  int skipped = 0;
  std::unordered_map<const ir::Value*, bool> assumed;
  std::unordered_set<const ir::Op*> unreadStores;  // no step reads what they write
};

// Each loop comes before those nested in it. There are none if the model is not Markov.
std::vector<MarkovLoop> findMarkovLoops(const ir::Module& module);

}  // namespace shoal::passes
