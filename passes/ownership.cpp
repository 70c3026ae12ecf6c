#include "passes/ownership.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/liveness.h"
#include "ir/structure.h"
#include "passes/natives.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

using Role = Function::Role;
using Set = std::unordered_set<const Value*>;
using Edges = std::unordered_map<const Value*, std::vector<const Value*>>;

bool isProjection(const Op& op) { return op.code == Code::Load || op.code == Code::Fields; }
bool isImmortal(const Op* def) {
  return def && (def->code == Code::Const || def->code == Code::Null || def->code == Code::Global);
}
bool takesByParameter(const Op& op) { return op.code == Code::Call || op.code == Code::Launch; }

Set closure(std::vector<const Value*> pending, const Edges& edges) {
  Set reached;
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (reached.insert(value).second && edges.contains(value))
      std::ranges::copy(edges.at(value), std::back_inserter(pending));
  }
  return reached;
}

// A parameter is owned if the function may update it. The host owns all of its own, so that a deep recursion
// holds no column that it has finished with. Returns whether anything changed.
bool ownParameters(Function& function) {
  std::vector<const Value*> updated;
  walk(function.body, [&](const Op* op) {
    if (updatesArray(*op)) updated.push_back(op->operands[0]);
    // A kernel that puts a cell before a particle's list takes that list over.
    for (size_t i = 0; op->code == Code::Make && function.role == Role::Kernel && i < op->operands.size();
         ++i)
      if (op->operands[i]->type == op->result()->type) updated.push_back(op->operands[i]);
    for (size_t i = 0; takesByParameter(*op) && i < op->operands.size(); ++i)
      if (op->callee->parameters()[i]->owned) updated.push_back(op->operands[i]);
  });
  Edges sources;
  forEachMove(function.body, nullptr,
              [&](const Value* from, const Value* to) { sources[to].push_back(from); });
  const Set wanted = closure(updated, sources);
  bool changed = false;
  for (Value* parameter : function.parameters()) {
    if (parameter->owned || !isReference(function, parameter)) continue;
    if (function.role == Role::Kernel && !isVarying(parameter)) continue;
    parameter->owned = function.role == Role::Host || wanted.contains(parameter);
    changed |= parameter->owned;
  }
  return changed;
}

// Follows what was read from a particle variable, and its parts, to see whether any is used after a variable
// may have changed.
struct Loan {
  const Effects& effects;
  Set lent;
  bool recalled = false;

  bool lasts(std::span<Op* const> ops) {
    for (const Op* op : ops) {
      if (op->regions.empty() || op->code == Code::Loop) {
        const uint32_t traits = effects.of(*op);
        recalled |= (traits & (kOuter | kSuspends)) || (traits & kParticle && traits & kWrites);
      }
      if (std::ranges::any_of(op->operands, [&](const Value* value) { return lent.contains(value); })) {
        if (recalled) return false;
        for (const Value* part : op->results)
          if (isProjection(*op) && part->type->isReference()) lent.insert(part);
      }
      for (const Region& nested : op->regions)
        if (!lasts(nested.ops)) return false;
    }
    return true;
  }
};

void findLoans(const Region& region, const Effects& effects, Set& lent) {
  for (auto at = region.ops.begin(); at != region.ops.end(); ++at) {
    for (const Region& nested : (*at)->regions) findLoans(nested, effects, lent);
    if ((*at)->code != Code::GetVariable || !(*at)->result()->type->isReference()) continue;
    if (Loan loan{effects, {(*at)->result()}}; loan.lasts({at + 1, region.ops.end()})) lent.merge(loan.lent);
  }
}

// The rest are borrowed from something that outlives their uses.
Set ownedValues(const Function& function, const Effects& effects) {
  Set lent;
  if (function.role != Role::Host) findLoans(function.body, effects, lent);
  std::vector<const Value*> roots;
  Edges derived;
  for (const Value* parameter : function.parameters())
    if (parameter->owned) roots.push_back(parameter);
  walk(function.body, [&](const Op* op) {
    if (!op->regions.empty() || isImmortal(op)) return;
    for (const Value* result : op->results)
      if (isReference(function, result) && !lent.contains(result))
        (isProjection(*op) ? derived[op->operands[0]] : roots).push_back(result);
  });
  forEachMove(function.body, nullptr, [&](const Value* from, const Value* to) {
    (lent.contains(from) ? roots : derived[from]).push_back(to);
  });
  return closure(roots, derived);
}

class Counter {
 public:
  Counter(Module& module, const Effects& effects, Function& function)
      : module_(module),
        effects_(effects),
        function_(function),
        owned_(ownedValues(function, effects)),
        liveness_(
            function.body, [this](const Value* value) { return owned_.contains(value); },
            [this](const Op* op) {
              return mayStop(*op) || anyOwned(op->operands) || anyOwned(op->results);
            }) {}

  void run() { rewrite(function_.body, nullptr); }

 private:
  bool anyOwned(const Values& values) const {
    return std::ranges::any_of(values, [&](const Value* value) { return owned_.contains(value); });
  }

  bool mayStop(const Op& op) const {
    return op.regions.empty() && op.code != Code::Launch && effects_.of(op) & (kWeighs | kSuspends);
  }

  bool consumes(const Op& op, size_t i, const Op* owner) const {
    if (const Values* receivers = receiversOf(op, owner)) return owned_.contains((*receivers)[i]);
    if (takesByParameter(op)) return op.callee->parameters()[i]->owned;
    if (op.code == Code::Extern) return i + 1 == op.operands.size() && anyOwned(op.results);
    return buildsArray(op) || op.code == Code::Make || op.code == Code::SetGlobal ||
           op.code == Code::SetVariable || op.code == Code::Return;
  }

  bool outlives(Value* value, const Op& op, const Op* owner) const {
    if (op.code == Code::Exit) return liveness_.after(op.target).contains(value);
    if (op.code == Code::Next) return liveness_.through(owner).contains(value);
    if (op.has(kEnds)) return false;
    return (op.regions.empty() ? liveness_.after(&op) : liveness_.through(&op)).contains(value);
  }

  // Retains what the operation consumes and cannot simply be given. Returns what is then left to release.
  ValueSet passOperands(Builder& builder, const Op& op, const Op* owner) const {
    ValueSet dying;
    Set borrowed;
    for (size_t i = 0; i < op.operands.size(); ++i) {
      Value* operand = op.operands[i];
      if (!owned_.contains(operand) || outlives(operand, op, owner)) continue;
      dying.insert(operand);
      if (!consumes(op, i, owner)) borrowed.insert(operand);
    }
    for (size_t i = 0; i < op.operands.size(); ++i) {
      Value* operand = op.operands[i];
      if (!isReference(function_, operand) || isImmortal(operand->def) || !consumes(op, i, owner)) continue;
      if (borrowed.contains(operand) || dying.erase(operand) == 0) builder.add(Code::Retain, {operand});
    }
    return dying;
  }

  // Whether the operation is the last use of a sum, and all the references in that live on.
  bool dismantles(const Op& op, const ValueSet& dying) const {
    if (op.code != Code::Fields || dying.empty() || !anyOwned(op.results)) return false;
    return std::ranges::all_of(op.results, [&](Value* field) {
      return !owned_.contains(field) || liveness_.after(&op).contains(field);
    });
  }

  // A fault ends the run, so the few operations that lead straight to one release nothing.
  bool onlyRaises(const Region& region) const {
    return region.ops.back()->code == Code::Raise && std::ranges::none_of(region.ops, [&](const Op* op) {
             return !op->regions.empty() || mayStop(*op);
           });
  }

  void rewrite(Region& region, const Op* owner) {
    ValueSet held = owner && !onlyRaises(region) ? liveness_.through(owner) : ValueSet{};
    for (Value* argument : region.arguments)
      if (owned_.contains(argument)) held.insert(argument);
    const Ops ops = std::exchange(region.ops, {});
    Builder builder(module_, region);
    for (Value* value : held)
      if (!liveness_.atStart(region).contains(value)) builder.add(Code::Release, {value});

    for (size_t i = 0; i < ops.size(); ++i) {
      Op* op = ops[i];
      builder.where = op->where;
      ValueSet dying = passOperands(builder, *op, owner);
      for (Region& nested : op->regions) rewrite(nested, op);
      region.ops.push_back(op);
      if (op->has(kEnds)) break;
      if (dismantles(*op, dying)) {
        callNative(builder, "dismantle", op->operands);
        continue;
      }
      for (Value* result : op->results) {
        if (!owned_.contains(result)) continue;
        const bool used = liveness_.after(op).contains(result);
        const bool lent = isProjection(*op) || op->code == Code::GetVariable;
        if (lent && used) builder.add(Code::Retain, {result});
        if (!lent && !used) dying.insert(result);
      }
      for (Value* value : dying) builder.add(Code::Release, {value});
      if (!mayStop(*op)) continue;
      const ValueSet& live = liveness_.after(op);
      if (function_.role != Role::Kernel || ops[i + 1]->code != Code::Return || !live.empty())
        builder.add(Code::StopIfDead, {live.begin(), live.end()});
    }
  }

  Module& module_;
  const Effects& effects_;
  Function& function_;
  const Set owned_;
  const Liveness liveness_;
};

}  // namespace

void countReferences(Module& module) {
  std::unordered_set<const Function*> entries;  // the runtime lends these their arguments
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (runsElsewhere(*op)) entries.insert(op->callee);
    });
  for (bool changed = true; std::exchange(changed, false);)
    for (Function* function : module.functions)
      changed |= !entries.contains(function) && ownParameters(*function);
  const Effects effects(module);
  for (Function* function : module.functions) Counter(module, effects, *function).run();
}

}  // namespace shoal::passes
