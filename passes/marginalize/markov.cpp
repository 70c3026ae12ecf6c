#include "passes/marginalize/markov.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

// What one turn of a loop or a recursion does, with all that it calls.
class Turn {
 public:
  Turn(const Flow& flow, const Groups& groups, const Copy& copy, const Effects& effects)
      : flow_(flow), groups_(groups), copy_(copy), effects_(effects) {}

  void add(const Region& region) {
    walk(region, [&](const Op* op) {
      if (const Site* site = flow_.siteAt(*op)) {
        add(*site);
      } else if (copy_.calls(*op)) {
        if (seen_.insert(op->callee).second) add(op->callee->body);
      } else if (op->regions.empty()) {
        draws_ |= (effects_.of(*op) & kDraws) != 0;
      }
    });
  }

  // A value that is drawn afresh on each turn and also carried to the next is, in effect, a drawn state.
  void findEntangled(const GroupSet& carried, GroupSet& entangled) const {
    for (const GroupId id : updated_)
      if ((carried.contains(id) || groups_[id].global) && (draws_ || fresh_.contains(id)))
        entangled.insert(id);
  }

 private:
  void add(const Site& site) {
    draws_ |= site.op->code == Code::Sample && !site.symbolic;
    if (site.symbolic && !flow_.parent(site, kGaussian)) fresh_.insert(groups_.of(site.drawn));
    for (const Link& link : site.links)
      if (flow_.parent(site, link.pair->kind)) updated_.insert(groups_.of(link.slot));
  }

  const Flow& flow_;
  const Groups& groups_;
  const Copy& copy_;
  const Effects& effects_;
  std::set<const Function*> seen_;
  bool draws_ = false;
  GroupSet updated_, fresh_;
};

}  // namespace

bool keepMarkov(Flow& flow, const Groups& groups, const Copy& copy, const Effects& effects) {
  if (groups.all().empty()) return false;
  GroupSet entangled;
  const auto examine = [&](const Region& cycle, const ValueSet& through) {
    GroupSet carried;
    for (const Value* value : cycle.arguments) groups.addGroupsOf(value, carried);
    for (const Value* value : through) groups.addGroupsOf(value, carried);
    Turn turn(flow, groups, copy, effects);
    turn.add(cycle);
    turn.findEntangled(carried, entangled);
  };
  for (const Function* function : copy.functions) {
    if (function->recursive) examine(function->body, {});
    walk(function->body, [&](const Op* op) {
      if (op->code == Code::Loop) examine(op->regions[0], groups.liveThrough(function, *op));
    });
  }
  groups.refuse(flow, entangled, "the model would no longer be Markov, which would slow ancestor sampling");
  return !entangled.empty();
}

}  // namespace shoal::passes::conjugate
