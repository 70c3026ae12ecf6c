#include "passes/vectorize.h"

#include <algorithm>

#include "ir/structure.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

bool suitsLanes(const Function& function, const Effects& effects) {
  // Lanes in a recursion soon go their own ways.
  if (function.role == Function::Role::Host || function.recursive ||
      function.hint == Function::Hint::Lanewise)
    return false;
  if (function.role == Function::Role::Lane && std::ranges::all_of(function.parameters(), isUniform) &&
      !(effects.of(function) & kPerParticle))
    return false;
  return std::ranges::none_of(function.results, &TypeInfo::isReference) &&
         std::ranges::none_of(function.parameters(), &Value::owned) &&
         std::ranges::none_of(function.body.ops, [](Op* op) {
           return contains(op, [](const Op* nested) {
             return needsOneLane(*nested) ||
                    (nested->code == Code::Call &&
                     std::ranges::any_of(nested->callee->parameters(), &Value::owned));
           });
         });
}

}  // namespace

void markVectorFunctions(Module& module) {
  const Effects effects(module);
  for (Function* function : module.functions) function->vector = suitsLanes(*function, effects);
}

}  // namespace shoal::passes
