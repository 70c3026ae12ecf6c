// A private copy of the code that a population runs, for the analysis to mark and the rewriter to read.
//
// Each call has a callee of its own, within a budget, so a helper that is used on a symbolic value here and a
// plain one there does not mix them. Closures are called directly. A draw or observation of a prior or a
// child has a `make` of its own, just before it.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/effects.h"

namespace shoal::passes::conjugate {

struct Copy {
  std::vector<ir::Function*> functions;  // the root is the first
  std::unordered_map<const ir::Function*, ir::Function*> originals;
  std::unordered_set<const ir::Op*> siteMakes;

  bool calls(const ir::Op& op) const { return op.code == ir::Code::Call && originals.contains(op.callee); }
};

Copy copyCode(ir::Module& module, ir::Function& root, const ir::Effects& effects);

}  // namespace shoal::passes::conjugate
