// Proves a model Markov, for ancestor sampling.
//
// A loop is Markov if all particles take its steps together, and if, once the draws of one step are given, no
// later draw or weight depends on anything that was drawn before that step. A model is Markov if that holds
// of its loops that both draw and weigh. It needs addresses, and looks inside no function but the model.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.h"

namespace shoal::passes {

struct MarkovLoop {
  ir::Op* loop;
  // Conditions on the counter, such as `t > 0`. If there are any, the proof is of the steps after the first.
  std::unordered_map<const ir::Value*, bool> assumed;
  std::unordered_set<const ir::Op*> unreadStores;  // no step reads what they write
};

// Before the first simplification: asks for the functions that draw to be inlined, where the proof sees them.
void exposeDraws(ir::Module& module);

// Each loop comes before those nested in it. There are none if the model is not Markov.
std::vector<MarkovLoop> findMarkovLoops(const ir::Module& module);

}  // namespace shoal::passes
