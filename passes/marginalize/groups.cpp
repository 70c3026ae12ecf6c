#include "passes/marginalize/groups.h"

#include <algorithm>
#include <utility>

#include "ir/structure.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

bool include(GroupSet& set, const GroupSet& more) {
  const size_t before = set.size();
  for (const GroupId id : more) set.insert(id);
  return set.size() != before;
}

void findOnce(const Region& region, std::unordered_set<const Op*>& once) {
  for (const Op* op : region.ops) {
    once.insert(op);
    if (op->code == Code::Loop) continue;
    for (const Region& nested : op->regions) findOnce(nested, once);
  }
}

// Calls `step` on every call between copies, until it returns false for all.
template <class Step>
void overCalls(const Copy& copy, Step&& step) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Function* caller : copy.functions)
      walk(caller->body, [&](const Op* op) { changed |= copy.calls(*op) && step(caller, op); });
  }
}

}  // namespace

Groups::Groups(const Flow& flow, const Copy& copy)
    : flow_(flow), copy_(copy), ofSlot_(flow.slotsInAll(), kNoGroup) {
  unite();
  if (groups_.empty()) return;
  findOnce(copy.functions[0]->body, once_);
  findHeld();
  for (GroupId id = 0; id < GroupId(groups_.size()); ++id) choose(id);
  for (GroupId id = 0; id < GroupId(groups_.size()); ++id) chooseScale(id);
  findUses();
}

void Groups::unite() {
  for (const Site& site : flow_.sites()) {
    if (!site.symbolic || of(site.drawn) != kNoGroup) continue;
    const auto id = GroupId(groups_.size());
    Group& group = groups_.emplace_back();
    for (std::vector<Slot> pending{site.drawn}; !pending.empty();) {
      const Slot at = pending.back();
      pending.pop_back();
      if (std::exchange(ofSlot_[at], id) == id) continue;
      const SlotInfo& slot = flow_[at];
      group.global |= slot.global;
      group.aliased |= slot.stored && slot.transformed;
      for (const size_t index : slot.out)
        if (flow_.carries(flow_.edges()[index])) pending.push_back(flow_.edges()[index].to);
      for (const size_t index : slot.in) {
        const Edge& edge = flow_.edges()[index];
        if (!flow_.carries(edge)) continue;
        pending.push_back(edge.from);
        group.joint |=
            edge.step == Step::Parent || (flow_.passing(*edge.op, 0) && flow_.passing(*edge.op, 1));
      }
    }
  }
  for (const Site& site : flow_.sites()) {
    if (site.symbolic) groups_[of(site.drawn)].draws.push_back(&site);
    if (const GroupId id = gaussiansAt(site); id != kNoGroup) groups_[id].members.push_back(&site);
  }
}

GroupId Groups::gaussiansAt(const Site& site) const {
  if (site.symbolic && site.prior->kind == kGaussian) return of(site.drawn);
  const Link* mean = flow_.parent(site, kGaussian);
  return mean ? of(mean->slot) : kNoGroup;
}

void Groups::addGroupsOf(const Value* value, GroupSet& set) const {
  for (Slot first = flow_.of(value), i = 0; first != kNoSlot && i < slotCount(value->type); ++i)
    if (of(first + i) != kNoGroup) set.insert(of(first + i));
}

void Groups::findUses() {
  for (const Function* function : copy_.functions) {
    GroupSet& used = used_[function];
    for (const Value* parameter : function->parameters()) addGroupsOf(parameter, used);
    walk(function->body, [&](const Op* op) {
      for (const Value* result : op->results) addGroupsOf(result, used);
    });
    for (const GroupId id : GroupSet(used))
      if (groups_[id].scale != kNoGroup) used.insert(groups_[id].scale);
  }
  overCalls(copy_, [&](const Function* caller, const Op* call) {
    return include(used_[caller], used_[call->callee]);
  });
}

void Groups::findHeld() {
  const auto isSymbolic = [&](const Value* value) {
    GroupSet set;
    addGroupsOf(value, set);
    return !set.empty();
  };
  const auto matters = [&](const Op* op) { return op->code == Code::Sample || copy_.calls(*op); };
  for (const Function* function : copy_.functions) {
    liveness_[function] = std::make_unique<Liveness>(function->body, isSymbolic, matters);
    heldAbove_[function] = {};
  }
  overCalls(copy_, [&](const Function* caller, const Op* call) {
    return include(heldAbove_[call->callee], heldAcross(caller, call));
  });
}

GroupSet Groups::heldAcross(const Function* function, const Op* op) const {
  GroupSet held = heldAbove_.at(function);
  for (const Value* value : liveness_.at(function)->after(op))
    if (value->def != op) addGroupsOf(value, held);
  return held;
}

// Whether no earlier value of the group `id` is used after any draw of `drawn`.
bool Groups::isUnusedAt(GroupId id, const Group& drawn) const {
  if (drawn.draws.size() == 1 && once_.contains(drawn.draws[0]->op)) return true;
  return !groups_[id].global && std::ranges::none_of(drawn.draws, [&](const Site* site) {
    return heldAcross(site->function, site->op).contains(id);
  });
}

void Groups::choose(GroupId id) {
  Group& group = groups_[id];
  const bool hasVectors = std::ranges::any_of(group.members, &Site::isVector);
  group.tier = !hasVectors && isUnusedAt(id, group) ? Group::Tier::Single
               : hasVectors || group.joint          ? Group::Tier::Graph
                                                    : Group::Tier::Table;
}

void Groups::chooseScale(GroupId id) {
  Group& group = groups_[id];
  GroupSet scales;
  bool mixed = false;
  for (const Site* site : group.members) {
    const Link* variance = flow_.parent(*site, kAnyGamma);
    scales.insert(variance ? of(variance->slot) : kNoGroup);
    mixed |= variance && flow_[variance->slot].mixed;
  }
  if (scales.size() != 1 || scales.contains(kNoGroup)) return;
  Group& scale = groups_[*scales.begin()];
  const bool isOneDraw = !mixed && scale.tier == Group::Tier::Single && isUnusedAt(id, scale);
  const auto isTaken = [&](const Group& other) { return other.scale == *scales.begin() && !other.ownScales; };
  group.ownScales = !isOneDraw && !group.joint && group.tier != Group::Tier::Graph &&
                    std::ranges::none_of(groups_, isTaken);
  if (isOneDraw || group.ownScales) group.scale = *scales.begin();
  if (!group.ownScales) return;
  // The Gaussians' beliefs keep its handles, where liveness cannot see them.
  scale.tier = Group::Tier::Table;
  scale.global = true;
}

bool Groups::cutUnscaled(Flow& flow) const {
  bool changed = false;
  for (Site& site : flow.sites()) {
    const GroupId id = gaussiansAt(site);
    for (Link& link : site.links) {
      if (link.cut || link.pair->kind == kGaussian || flow.kind(link.slot) != link.pair->kind) continue;
      link.cut = id != kNoGroup && groups_[id].scale != of(link.slot);
      changed |= link.cut;
    }
  }
  return changed;
}

void Groups::refuse(Flow& flow, const GroupSet& ids, const std::string& reason) const {
  for (Site& site : flow.sites())
    if (site.symbolic && ids.contains(of(site.drawn))) site.refusal = reason;
}

GroupSet Groups::growingIn(const Op& loop) const {
  GroupSet growing;
  walk(loop.regions[0], [&](const Op* op) {
    if (const Site* site = flow_.siteAt(*op))
      growing.insert(site->symbolic ? of(site->drawn) : gaussiansAt(*site));
    if (copy_.calls(*op)) include(growing, usedBy(op->callee));
  });
  std::erase_if(growing,
                [&](GroupId id) { return id == kNoGroup || groups_[id].tier == Group::Tier::Single; });
  return growing;
}

}  // namespace shoal::passes::conjugate
