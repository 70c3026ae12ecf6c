#include "ir/stages.h"

#include <algorithm>

namespace shoal::ir {

std::vector<const Function*> stagesOf(const Function& kernel) {
  std::vector<const Function*> stages;
  const auto note = [&](const Op* op) {
    if (op->code == Code::HandOver && std::ranges::count(stages, op->callee) == 0)
      stages.push_back(op->callee);
  };
  walk(kernel.body, note);
  for (size_t visited = 0; visited < stages.size(); ++visited) walk(stages[visited]->body, note);
  return stages;
}

}  // namespace shoal::ir
