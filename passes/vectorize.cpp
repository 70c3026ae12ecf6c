#include "passes/vectorize.h"

#include <algorithm>

#include "ir/structure.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

bool suitsLanes(const Function& function, const Effects& effects) {
  // Lanes in a recursion soon go their own ways, unless they are regrouped.
  if (function.role == Function::Role::Host || function.recursive) return false;
  if (function.role == Function::Role::Lane && std::ranges::all_of(function.parameters(), isUniform) &&
      !(effects.of(function) & kPerParticle))
    return false;
  return fitsGang(function);
}

}  // namespace

bool fitsGang(const Function& function) {
  const auto needsOwnLane = [](const Op* op) {
    return needsOneLane(*op) ||
           (op->code == Code::Call && std::ranges::any_of(op->callee->parameters(), &Value::owned));
  };
  return function.hint != Function::Hint::Lanewise &&
         std::ranges::none_of(function.results, &TypeInfo::isReference) &&
         std::ranges::none_of(function.parameters(), &Value::owned) &&
         std::ranges::none_of(function.body.ops, [&](Op* op) { return contains(op, needsOwnLane); });
}

void markVectorFunctions(Module& module) {
  const Effects effects(module);
  for (Function* function : module.functions) function->vector = suitsLanes(*function, effects);
}

}  // namespace shoal::passes
