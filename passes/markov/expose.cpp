#include "passes/markov/expose.h"

#include <utility>

#include "ir/builder.h"
#include "ir/effects.h"
#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

// The call that ends an arm, if the branch gives what that gives, or nothing.
Op* lastCall(const Op& branch, size_t side) {
  const Ops& ops = branch.regions[side].ops;
  if (ops.size() < 2 || ops.back()->target != &branch) return nullptr;
  Op* call = ops[ops.size() - 2];
  const bool givesIt = branch.results.empty() || ops.back()->operands == call->results;
  return call->code == Code::Call && givesIt ? call : nullptr;
}

bool areOneGlobal(const Value* left, const Value* right) {
  return definedBy(left, Code::Global) && definedBy(right, Code::Global) &&
         left->def->integer == right->def->integer;
}

// The branch has been emitted. From now on it only chooses the arguments that differ. Those must be scalars:
// no later pass could tell the length of an array or the code of a closure that a branch had chosen.
void mergeCalls(Builder out, const Effects& effects, Op& branch) {
  const Op* left = lastCall(branch, 0);
  const Op* right = lastCall(branch, 1);
  if (!left || !right || left->callee != right->callee || !left->callee->where ||
      (effects.of(left->callee) & (kDraws | kWeighs)) != (kDraws | kWeighs))
    return;
  for (size_t i = 0; i < left->operands.size(); ++i) {
    const Value* one = left->operands[i];
    if (one->type->isReference() && one != right->operands[i] && !areOneGlobal(one, right->operands[i]))
      return;
  }
  if (exitsTo(&branch).size() != 2) return;

  const Values given = std::exchange(branch.results, {});
  for (Region& arm : branch.regions) {
    arm.ops.erase(arm.ops.end() - 2);
    arm.ops.back()->operands.clear();
  }
  Values arguments = left->operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    Value*& argument = arguments[i];
    if (argument == right->operands[i]) continue;
    if (areOneGlobal(argument, right->operands[i])) {
      argument = out.value(Code::Global, {}, argument->type, argument->def->integer);
      continue;
    }
    branch.regions[0].ops.back()->operands.push_back(argument);
    branch.regions[1].ops.back()->operands.push_back(right->operands[i]);
    argument = branch.results.emplace_back(out.module.newValue(argument->type));
    argument->def = &branch;
  }
  Op* call = out.call(left->callee, std::move(arguments));
  if (!given.empty()) takeResults(call, given);
}

void mergeCalls(Module& module, const Effects& effects, Region& region) {
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) mergeCalls(module, effects, nested);
    region.ops.push_back(op);
    if (op->code == Code::If) mergeCalls({module, region, op->where}, effects, *op);
  }
}

}  // namespace

void exposeDraws(Module& module) {
  const Effects effects(module);
  for (Function* function : module.functions) {
    if (!function->where || !(effects.of(function) & kDraws)) continue;
    mergeCalls(module, effects, function->body);
    if (function->hint == Function::Hint::None) function->hint = Function::Hint::Inline;
  }
}

}  // namespace shoal::passes
