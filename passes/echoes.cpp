#include "passes/echoes.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

// Finds the parameter that each value equals. It starts from the hope that a value which is yet to be reached
// will agree, which is what sees through loops and recursions.
class Origins {
 public:
  explicit Origins(const std::vector<Function*>& functions)
      : candidates_(functions.begin(), functions.end()) {
    for (const Function* function : functions)
      for (Value* parameter : function->parameters()) origins_[parameter] = parameter;
    while (std::exchange(changed_, false))
      for (const Function* function : functions) visit(*function);
  }

  // Which parameter that result always is.
  std::optional<size_t> echoed(const Function& function, size_t result) const {
    const Op* end = function.body.ops.back();
    if (!candidates_.contains(&function) || end->code != Code::Return) return std::nullopt;
    const auto origin = origins_.find(end->operands[result]);
    if (origin == origins_.end() || !origin->second) return std::nullopt;
    return positionOf(function.parameters(), origin->second);
  }

 private:
  void merge(const Value* into, Value* origin) {
    const auto [known, isNew] = origins_.try_emplace(into, origin);
    changed_ |= isNew || (known->second != origin && std::exchange(known->second, nullptr));
  }

  void flow(const Value* from, const Value* to) {
    if (const auto known = origins_.find(from); known != origins_.end()) merge(to, known->second);
  }

  void visit(const Function& function) {
    walk(function.body, [&](const Op* op) {
      const bool isKnownCall = op->code == Code::Call && candidates_.contains(op->callee) &&
                               op->callee->body.ops.back()->code == Code::Return;
      for (size_t i = 0; i < op->results.size() && op->regions.empty(); ++i) {
        if (const auto parameter = isKnownCall ? echoed(*op->callee, i) : std::nullopt) {
          flow(op->operands[*parameter], op->results[i]);
        } else if (!isKnownCall || origins_.contains(op->callee->body.ops.back()->operands[i])) {
          merge(op->results[i], nullptr);
        }
      }
    });
    forEachMove(function.body, nullptr, [&](const Value* from, const Value* to) { flow(from, to); });
  }

  std::unordered_set<const Function*> candidates_;
  Substitution origins_;  // null where the value is something else; absent until it is reached
  bool changed_ = true;
};

// Only a recursion is sure to stay a call. One that a query names keeps its results.
std::vector<Function*> candidatesIn(const Module& module) {
  std::vector<Function*> functions;
  std::ranges::copy_if(module.functions, std::back_inserter(functions),
                       [](const Function* function) { return function->recursive; });
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (op->callee && op->code != Code::Call) std::erase(functions, op->callee);
    });
  return functions;
}

}  // namespace

bool dropEchoedResults(Module& module) {
  const std::vector<Function*> functions = candidatesIn(module);
  const Origins origins(functions);
  std::unordered_map<const Function*, std::vector<std::pair<size_t, size_t>>> echoes;  // from the last result
  for (const Function* function : functions)
    for (size_t result = function->results.size(); result-- > 0;)
      if (const auto parameter = origins.echoed(*function, result))
        echoes[function].emplace_back(result, *parameter);
  if (echoes.empty()) return false;

  const auto drop = [](auto& items, size_t index) { items.erase(items.begin() + ptrdiff_t(index)); };
  for (Function* function : module.functions) {
    Substitution replaced;
    walk(function->body, [&](Op* op) {
      if (!echoes.contains(op->callee)) return;
      for (const auto& [result, parameter] : echoes.at(op->callee)) {
        Value* argument = op->operands[parameter];
        Value* same = replaced.contains(argument) ? replaced.at(argument) : argument;
        replaced[op->results[result]] = same;
        drop(op->results, result);
      }
    });
    substitute(function->body, replaced);
    if (!echoes.contains(function)) continue;
    for (const auto& [result, parameter] : echoes.at(function)) {
      drop(function->results, result);
      drop(function->resultShapes, result);
      drop(function->body.ops.back()->operands, result);
    }
  }
  return true;
}

}  // namespace shoal::passes
