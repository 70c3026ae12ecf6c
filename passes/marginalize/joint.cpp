// The part of Groups that finds the graphs which are better held as one dense Gaussian: those whose
// structure differs between particles, and those that are the same in all.
//
// That store costs the cube of the number of values in use, so these must stay few. A path, which a loop only
// extends and nothing observes, does not count: its elements are filed away as tickets. Nor do
// coefficients that each observation goes through, since a graph would entangle them all too.
#include <algorithm>

#include "ir/structure.h"
#include "passes/marginalize/forecast.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

constexpr int64_t kFewTrips = 16;

bool isShort(const Op& loop) {
  const std::optional<CountedLoop> counted = asCounted(loop);
  return counted && constantOf(counted->from).value_or(-1) >= 0 &&
         constantOf(counted->bound).value_or(INT64_MAX) <= kFewTrips;
}

// Whether what a slot holds can come back to it by copying alone, in an array that has gained on the way.
bool accumulates(const Flow& flow, Slot start) {
  std::set<std::pair<Slot, bool>> seen;
  for (std::vector<std::pair<Slot, bool>> open{{start, false}}; !open.empty();) {
    const auto [at, gained] = open.back();
    open.pop_back();
    for (const size_t index : flow[at].out) {
      const Edge& edge = flow.edges()[index];
      const bool gains = gained || edge.op->code == Code::Push ||
                         (edge.op->code == Code::Store && !constantOf(edge.op->operands[1]));
      if (edge.step == Step::Copy && flow.carries(edge) && seen.emplace(edge.to, gains).second)
        open.emplace_back(edge.to, gains);
    }
  }
  return seen.contains({start, true});
}

// Whether observations want the values that an array holds, and get them only through these reads.
bool isOnlyScanned(const Flow& flow, Slot start, const std::unordered_set<const Op*>& scans) {
  std::set<Slot> seen{start};
  for (std::vector<Slot> open{start}; !open.empty();) {
    const Slot at = open.back();
    open.pop_back();
    for (const size_t index : flow[at].out) {
      const Edge& edge = flow.edges()[index];
      if (!flow.carries(edge) || !(flow[edge.to].wanted & kGaussian) || scans.contains(edge.op)) continue;
      if (!flow[edge.to].stored || edge.op->code == Code::Load || edge.op->code == Code::Take) return false;
      if (seen.insert(edge.to).second) open.push_back(edge.to);
    }
  }
  return flow[start].wanted & kGaussian;
}

// Whether some operation of a region, or of what it calls, passes the test.
template <class Test>
bool reaches(const Copy& copy, const Region& region, const Test& test) {
  std::set<const Function*> seen;
  bool found = false;
  for (std::vector<const Region*> open{&region}; !open.empty() && !found;) {
    const Region* next = open.back();
    open.pop_back();
    walk(*next, [&](const Op* op) {
      found |= test(*op);
      if (copy.calls(*op) && seen.insert(op->callee).second) open.push_back(&op->callee->body);
    });
  }
  return found;
}

}  // namespace

// The reads that go through an array from its start for each observation of a loop, as a dot product does.
std::unordered_set<const Op*> Groups::findScans(GroupId id) const {
  const auto observes = [&](const Op& op) {
    return op.code == Code::Observe && flow_.siteAt(op) && gaussiansAt(*flow_.siteAt(op)) == id;
  };
  std::unordered_set<const Op*> scans;
  const auto noteScans = [&](const Op& loop) {
    const std::optional<CountedLoop> range = loop.code == Code::Loop ? asCounted(loop) : std::nullopt;
    if (!range || !constantOf(range->from) || reaches(copy_, loop.regions[0], observes)) return false;
    const Value* counter = loop.regions[0].arguments[range->counter];
    for (const Op* op : loop.regions[0].ops)
      if (op->code == Code::Load && op->operands[1] == counter) scans.insert(op);
    return false;
  };
  for (const Function* function : copy_.functions)
    walk(function->body, [&](const Op* op) {
      if (op->code == Code::Loop && reaches(copy_, op->regions[0], observes))
        reaches(copy_, op->regions[0], noteScans);
    });
  return scans;
}

// Nothing if the values in use may pile up.
std::optional<std::set<Slot>> Groups::findPaths(GroupId id) const {
  const auto draws = [&](const Op& op) {
    const Site* site = flow_.siteAt(op);
    return site && site->symbolic && of(site->drawn) == id;
  };
  const auto repeats = [&](const Op& op) {
    return op.code == Code::Loop && reaches(copy_, op.regions[0], draws);
  };
  bool bounded = !groups_[id].global;
  const std::unordered_set<const Op*> scans = findScans(id);
  std::vector<Slot> open;
  std::vector<const Region*> cycles;
  const auto examine = [&](const Function* function, const Region& cycle) {
    bounded &= isLocal(id, function);
    cycles.push_back(&cycle);
    for (const Value* argument : cycle.arguments)
      for (Slot first = flow_.of(argument), i = 1; i < slotCount(argument->type); ++i)
        if (of(first + i) == id && accumulates(flow_, first + i) && !isOnlyScanned(flow_, first + i, scans))
          open.push_back(first + i);
  };
  for (const Function* function : copy_.functions) {
    if (function->recursive && reaches(copy_, function->body, draws)) examine(function, function->body);
    walk(function->body, [&](const Op* op) {
      if (repeats(*op) && (!isShort(*op) || reaches(copy_, op->regions[0], repeats)))
        examine(function, op->regions[0]);
    });
  }
  std::set<Slot> paths;
  while (!open.empty()) {
    const Slot at = open.back();
    open.pop_back();
    if (!paths.insert(at).second) continue;
    bounded &= !(flow_[at].wanted & kGaussian);
    for (const size_t index : flow_[at].out)
      if (const Edge& edge = flow_.edges()[index]; flow_.carries(edge) && flow_[edge.to].stored)
        open.push_back(edge.to);
  }
  // To read an element of a path is to draw all of it.
  std::unordered_set<const Op*> reads;
  for (const Slot slot : paths)
    for (const size_t index : flow_[slot].out)
      if (const Edge& edge = flow_.edges()[index]; !flow_[edge.to].stored) reads.insert(edge.op);
  for (const Region* cycle : cycles)
    bounded &= !reaches(copy_, *cycle, [&](const Op& op) { return reads.contains(&op); });
  return bounded ? std::optional(paths) : std::nullopt;
}

// Whether an outermost cycle goes through an array of sums, such as X @ w, each of which would take a row.
bool Groups::carriesSums(GroupId id, const Function* function, const Region& region) const {
  const auto holdsSums = [&](const Value* value) {
    for (Slot first = flow_.of(value), i = 1; i < slotCount(value->type); ++i)
      if (of(first + i) == id && flow_[first + i].transformed) return true;
    return false;
  };
  if (function->recursive && std::ranges::any_of(region.arguments, holdsSums)) return true;
  return std::ranges::any_of(region.ops, [&](const Op* op) {
    if (op->code == Code::Loop)
      return growingIn(*op).contains(id) && std::ranges::any_of(liveThrough(function, *op), holdsSums);
    return std::ranges::any_of(op->regions,
                               [&](const Region& arm) { return carriesSums(id, function, arm); });
  });
}

// Whether no value is drawn until the last child has been met, so that no belief depends on such a draw.
bool Groups::isRealisedLast(GroupId id) const {
  std::unordered_set<const Op*> realising;
  for (Slot slot = 0; slot < flow_.slotsInAll(); ++slot) {
    if (of(slot) != id && (of(slot) == kNoGroup || of(slot) != groups_[id].scale)) continue;
    for (const Op* use : flow_[slot].uses) {
      const Site* site = flow_.siteAt(*use);
      const Link* link = site ? flow_.parent(*site, flow_.kind(slot)) : nullptr;
      if (use->code != Code::Track && !(link && link->slot == slot)) realising.insert(use);
    }
    for (const size_t index : flow_[slot].out)
      if (const Edge& edge = flow_.edges()[index]; edge.step != Step::Parent && !flow_.carries(edge))
        realising.insert(edge.op);
  }
  const auto isMember = [&](const Op& op) {
    return flow_.siteAt(op) && gaussiansAt(*flow_.siteAt(op)) == id;
  };
  bool realised = false;
  return std::ranges::none_of(copy_.functions[0]->body.ops, [&](Op* top) {
    const Region alone{{}, {top}};
    realised |= reaches(copy_, alone, [&](const Op& op) { return realising.contains(&op); });
    return realised && reaches(copy_, alone, isMember);
  });
}

void Groups::chooseJoint(const Effects& effects) {
  if (std::ranges::count(groups_, Group::Tier::Graph, &Group::tier) == 0) return;
  const Forecast forecast = forecastShapes(flow_, *this, copy_, effects);
  for (GroupId id = 0; id < GroupId(groups_.size()); ++id) {
    Group& group = groups_[id];
    if (group.tier != Group::Tier::Graph) continue;
    group.blocks = forecast.divergent.contains(id) && !group.joint && group.scale == kNoGroup &&
                   std::ranges::all_of(group.draws, &Site::isVector);
    if (group.blocks) {
      group.tier = Group::Tier::Table;
      continue;
    }
    group.aliased = false;
    const auto hasSums = [&](const Function* function) { return carriesSums(id, function, function->body); };
    std::optional<std::set<Slot>> paths = findPaths(id);
    // Where the numbers alone vary, or a path is drawn for each particle, the graph has vector lanes.
    group.dense = paths && std::ranges::none_of(copy_.functions, hasSums) &&
                  (forecast.divergent.contains(id) ||
                   (!forecast.varying.contains(id) && paths->empty() && isRealisedLast(id)));
    group.rationed = !group.dense && forecast.heavy.contains(id);
    group.hasPaths = group.dense && !paths->empty();
    if (group.dense) paths_.merge(*paths);
  }
}

}  // namespace shoal::passes::conjugate
