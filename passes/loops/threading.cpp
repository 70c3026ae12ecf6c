#include "passes/loops/threading.h"

#include <cmath>
#include <unordered_set>
#include <utility>

namespace shoal::passes {

using namespace ir;

namespace {

class Threader {
 public:
  Threader(Module& module, const std::function<bool(const Op*)>& changes, const Visitor& visit)
      : module_(module), changes_(changes), visit_(visit) {}

  bool findCarriers(const Region& region) {
    bool found = false;
    for (const Op* op : region.ops) {
      for (const Region& nested : op->regions)
        if (findCarriers(nested)) carriers_.insert(op);
      found |= carriers_.contains(op) || changes_(op);
    }
    return found;
  }

  Values run(Region& region, const Op* owner, Values variables) {
    for (Op* op : std::exchange(region.ops, {})) {
      Builder builder(module_, region, op->where);
      if (!visit_(builder, op, variables)) continue;
      region.ops.push_back(op);
      const Op* receiver = op->code == Code::Next ? owner : op->code == Code::Loop ? op : op->target;
      if (carriers_.contains(receiver))
        op->operands.insert(op->operands.end(), variables.begin(), variables.end());
      const bool carries = carriers_.contains(op);
      if (carries && op->code == Code::Loop) renew(variables, op->regions[0].arguments, nullptr);
      for (Region& nested : op->regions) run(nested, op, variables);
      if (carries) renew(variables, op->results, op);
    }
    return variables;
  }

 private:
  void renew(Values& variables, Values& definitions, Op* def) {
    for (Value*& variable : variables) {
      variable = definitions.emplace_back(module_.newValue(variable->type));
      variable->def = def;
    }
  }

  Module& module_;
  const std::function<bool(const Op*)>& changes_;
  const Visitor& visit_;
  std::unordered_set<const Op*> carriers_;
};

}  // namespace

Values threadVariables(Module& module, Region& region, Values variables,
                       const std::function<bool(const Op*)>& changes, const Visitor& visit) {
  Threader threader(module, changes, visit);
  threader.findCarriers(region);
  return threader.run(region, nullptr, std::move(variables));
}

Values emitWhen(Builder& out, Value* condition, const Values& variables,
                const std::function<Values(Builder&)>& body) {
  Op* branch = out.branch(condition, typesOf(variables));
  Builder arm = out.inside(branch);
  arm.exit(branch, body(arm));
  out.inside(branch, 1).exit(branch, variables);
  return branch->results;
}

Op* observeTruth(Builder& out, Value* condition, bool truth) {
  Value* kept = out.real(0);
  Value* lost = out.real(-INFINITY);
  return out.add(Code::Weigh,
                 {out.apply(Code::Select, {condition, truth ? kept : lost, truth ? lost : kept})});
}

}  // namespace shoal::passes
