#include "ir/effects.h"

#include <algorithm>
#include <unordered_set>

namespace shoal::ir {
namespace {

void addMethods(Type sum, std::string_view name, std::vector<Function*>& functions) {
  for (const Case& alternative : sum->cases)
    if (const auto method = alternative.methods.find(name); method != alternative.methods.end())
      functions.push_back(method->second);
}

// Tarjan's strongly connected components.
class CycleFinder {
 public:
  size_t visit(Function* function) {
    const auto [entry, isNew] = depth_.try_emplace(function, stack_.size());
    if (!isNew) return entry->second;
    const size_t own = stack_.size();
    size_t lowest = kFinished;
    stack_.push_back(function);
    walk(function->body, [&](const Op* op) {
      if (op->callee) lowest = std::min(lowest, visit(op->callee));
    });
    if (lowest < own) return depth_[function] = lowest;
    for (; stack_.size() > own; stack_.pop_back()) {
      stack_.back()->recursive = lowest == own;
      depth_[stack_.back()] = kFinished;
    }
    return kFinished;
  }

 private:
  static constexpr size_t kFinished = SIZE_MAX;
  std::unordered_map<Function*, size_t> depth_;
  std::vector<Function*> stack_;
};

}  // namespace

std::vector<Function*> calleesOf(const Op& op) {
  std::vector<Function*> functions;
  if (op.callee) functions.push_back(op.callee);
  if (op.code == Code::Invoke) addMethods(op.operands[0]->type, op.text, functions);
  if (op.code == Code::Observe) addMethods(op.operands[0]->type, "logpdf", functions);
  if (op.code == Code::Sample) addMethods(op.operands[0]->type, "sample", functions);
  return functions;
}

uint32_t ownTraits(const Op& op) {
  const uint32_t traits = info(op.code).traits & ~kEnds;
  if (op.code == Code::Native) return traits | uint32_t(op.integer);
  if (!(traits & kRaisesOnInt)) return traits;
  return op.result()->type->kind == TypeInfo::Int ? kRaises : kPure;
}

bool isSpeculatable(const Op& op) {
  return op.regions.empty() && !op.has(kEnds) && !op.callee && op.code != Code::Invoke &&
         (ownTraits(op) & ~(kMath | kGlobal)) == 0;
}

Effects::Effects(const Module& module) {
  struct Use {
    const Function* caller;
    const Op* op;
  };
  std::unordered_map<const Function*, std::vector<Use>> uses;
  std::vector<const Function*> changed;
  for (const Function* function : module.functions) {
    uint32_t& traits = traits_[function];
    walk(function->body, [&](const Op* op) {
      traits |= ownTraits(*op);
      for (const Function* callee : calleesOf(*op)) uses[callee].push_back({function, op});
    });
    changed.push_back(function);
  }
  while (!changed.empty()) {
    const Function* callee = changed.back();
    changed.pop_back();
    for (const Use& use : uses[callee]) {
      uint32_t& traits = traits_[use.caller];
      const uint32_t more = through(*use.op, callee) & ~traits;
      traits |= more;
      if (more) changed.push_back(use.caller);
    }
  }
}

uint32_t Effects::through(const Op& op, const Function* callee) const {
  const uint32_t traits = of(callee);
  if (!runsElsewhere(op)) return traits;
  // A query keeps its draws and weights to itself, unless it reaches the memory of the particle outside.
  return op.code == Code::CallOuter || traits & kOuter ? traits & ~kSuspends : traits & kGlobal;
}

uint32_t Effects::of(const Op& op) const {
  uint32_t traits = ownTraits(op);
  for (const Function* callee : calleesOf(op)) traits |= through(op, callee);
  for (const Region& region : op.regions) traits |= of(region);
  return traits;
}

uint32_t Effects::of(const Region& region) const {
  uint32_t traits = 0;
  for (const Op* op : region.ops) traits |= of(*op);
  return traits;
}

void markRecursion(Module& module) {
  CycleFinder finder;
  for (Function* function : module.functions) finder.visit(function);
}

void removeUnreachable(Module& module) {
  if (!module.model) return;
  std::unordered_set<const Function*> reached;
  std::vector<Function*> pending{module.init, module.model};
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    if (!function || !reached.insert(function).second) continue;
    walk(function->body, [&](const Op* op) {
      for (Function* callee : calleesOf(*op)) pending.push_back(callee);
      if (op->code != Code::Sample) return;
      // A method may lower a draw to any of these.
      addMethods(op->operands[0]->type, "logpdf", pending);
      addMethods(op->operands[0]->type, "logdraw", pending);
      addMethods(op->operands[0]->type, "enumerate", pending);
    });
  }
  std::erase_if(module.functions, [&](const Function* function) { return !reached.contains(function); });
  for (TypeInfo* sum : module.sums())
    for (Case& alternative : sum->cases)
      std::erase_if(alternative.methods,
                    [&](const auto& method) { return !reached.contains(method.second); });
}

}  // namespace shoal::ir
