#include "passes/simplify/dead_code.h"

#include <algorithm>
#include <unordered_set>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

class DeadCode {
 public:
  explicit DeadCode(const Effects& effects) : effects_(effects) {}

  void run(Function& function) {
    survey(function.body, 1);
    needAll(function.body);
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      follow(value);
    }
    sweep(function.body, nullptr);
  }

 private:
  // Finds the operations that must stay if their region does. Returns the least depth that they have an
  // effect on.
  size_t survey(const Region& region, size_t depth) {
    size_t least = depth;
    for (Op* op : region.ops) {
      size_t reach = depth;
      if (op->regions.empty() && effects_.of(*op) & (kRaises | kWrites | kWeighs | kSuspends)) reach = 0;
      if (op->target) exits_[op->target].push_back(op), reach = depths_.at(op->target);
      if (!op->regions.empty()) depths_[op] = depth;
      for (const Region& nested : op->regions) {
        for (const Value* argument : nested.arguments) loops_[argument] = op;
        reach = std::min(reach, survey(nested, depth + 1));
      }
      if (op->code == Code::Loop && !exits_.contains(op)) reach = 0;  // what follows it must not be reached
      if (reach < depth || op->has(kEnds)) essential_.insert(op);
      least = std::min(least, reach);
    }
    return least;
  }

  void needAll(const Region& region) {
    for (const Op* op : region.ops)
      if (essential_.contains(op)) need(op);
  }

  void need(const Op* op) {
    if (!liveOps_.insert(op).second) return;
    if (op->code != Code::Exit && op->code != Code::Next && op->code != Code::Loop)
      for (const Value* operand : op->operands) need(operand);
    for (const Region& region : op->regions) needAll(region);
  }

  void need(const Value* value) {
    if (liveValues_.insert(value).second) pending_.push_back(value);
  }

  void follow(const Value* value) {
    if (const Op* def = value->def) {
      need(def);
      if (def->regions.empty()) return;
      for (const Op* exit : exits_[def]) need(exit->operands[positionOf(def->results, value)]);
    } else if (const auto loop = loops_.find(value); loop != loops_.end()) {
      const size_t index = positionOf(loop->second->regions[0].arguments, value);
      need(loop->second->operands[index]);
      if (const Op* next = nextOf(*loop->second)) need(next->operands[index]);
    }
  }

  // Keeps the values whose counterparts in `by` are live.
  void filter(Values& values, const Values& by) const {
    Values kept;
    for (size_t i = 0; i < by.size(); ++i)
      if (liveValues_.contains(by[i])) kept.push_back(values[i]);
    values = std::move(kept);
  }

  void sweep(Region& region, const Op* owner) const {
    std::erase_if(region.ops, [&](const Op* op) { return !liveOps_.contains(op); });
    for (Op* op : region.ops) {
      if (op->code == Code::Exit) filter(op->operands, op->target->results);
      if (op->code == Code::Next) filter(op->operands, owner->regions[0].arguments);
      if (op->code == Code::Loop) filter(op->operands, op->regions[0].arguments);
      for (Region& nested : op->regions) {
        sweep(nested, op);
        filter(nested.arguments, nested.arguments);
      }
      if (!op->regions.empty()) filter(op->results, op->results);
    }
  }

  const Effects& effects_;
  std::unordered_map<const Op*, size_t> depths_;
  std::unordered_map<const Op*, Ops> exits_;
  std::unordered_map<const Value*, const Op*> loops_;
  std::unordered_set<const Op*> essential_;
  std::unordered_set<const Op*> liveOps_;
  std::unordered_set<const Value*> liveValues_;
  std::vector<const Value*> pending_;
};

}  // namespace

void removeDeadCode(Function& function, const Effects& effects) { DeadCode(effects).run(function); }

}  // namespace shoal::passes
