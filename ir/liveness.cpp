#include "ir/liveness.h"

#include "ir/structure.h"

namespace shoal::ir {

Liveness::Liveness(const Region& body, std::function<bool(const Value*)> tracks,
                   std::function<bool(const Op*)> keeps)
    : tracks_(std::move(tracks)), keeps_(std::move(keeps)) {
  analyse(body, nullptr);
}

ValueSet Liveness::beyond(const Op* target) const {
  ValueSet live = after(target);
  for (Value* result : target->results) live.erase(result);
  return live;
}

ValueSet Liveness::analyse(const Region& region, const Op* owner) {
  const Op* last = region.ops.back();
  ValueSet live = last->code == Code::Exit   ? beyond(last->target)
                  : last->code == Code::Next ? through(owner)
                                             : ValueSet{};
  for (auto at = region.ops.rbegin(); at != region.ops.rend(); ++at) {
    Op* op = *at;
    if (!op->regions.empty() || keeps_(op)) after_[op] = live;
    if (op->code == Code::Loop) {
      // Whatever the body uses from outside is needed again by the next iteration.
      live = beyond(op);
      for (const Op* escape : escapesOf(op)) live.merge(beyond(escape->target));
      for (Value* used : freeValues(op->regions[0].ops))
        if (tracks_(used)) live.insert(used);
      for (Value* argument : op->regions[0].arguments) live.erase(argument);
      through_[op] = live;
      analyse(op->regions[0], op);
    } else if (!op->regions.empty()) {
      live.clear();
      for (const Region& nested : op->regions) live.merge(analyse(nested, op));
      through_[op] = live;
    }
    for (Value* result : op->results) live.erase(result);
    for (Value* operand : op->operands)
      if (tracks_(operand)) live.insert(operand);
  }
  return atStart_[&region] = live;
}

}  // namespace shoal::ir
