#include "passes/lazy/schedule.h"

#include <algorithm>
#include <array>
#include <queue>

#include "ir/structure.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kNone = SIZE_MAX;
constexpr std::array<uint32_t, 4> kOrdering{kKills, kChecks, kStateful, kPrints};

// For a run of operations with no barrier in it.
class Scheduler {
 public:
  Scheduler(Hazards& hazards, std::span<Op* const> ops) {
    latest_.fill(kNone);
    for (Op* op : ops) add(op, hazards.of(op));
  }

  // Returns the operations in their new order.
  Ops run() {
    rankDraws();
    using Entry = std::pair<size_t, size_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    const auto offer = [&](size_t index) {
      if (nodes_[index].waiting == 0)
        ready.emplace(nodes_[index].hazards & kRandom ? nodes_[index].rank : 0, index);
    };
    for (size_t index = 0; index < nodes_.size(); ++index) offer(index);
    Ops order;
    while (!ready.empty()) {
      const Node& node = nodes_[ready.top().second];
      ready.pop();
      if (node.op) order.push_back(node.op);
      for (const size_t user : node.users) --nodes_[user].waiting, offer(user);
    }
    return order;
  }

 private:
  struct Node {
    Op* op;  // null for one that stands for all the earlier operations with some hazard
    uint32_t hazards;
    std::vector<size_t> needs;
    std::vector<size_t> users;
    size_t waiting = 0;
    size_t lastDraw = 0;  // one past the latest that it needs
    size_t rank = kNone;  // of the first observation that needs it, from 1
  };

  size_t addNode(Op* op, uint32_t hazards, std::vector<size_t> needs) {
    const size_t index = nodes_.size();
    std::erase(needs, kNone);
    Node node{op, hazards, {}, {}, needs.size(), hazards & kRandom ? index + 1 : 0};
    for (const size_t need : needs) {
      nodes_[need].users.push_back(index);
      node.lastDraw = std::max(node.lastDraw, nodes_[need].lastDraw);
    }
    node.needs = std::move(needs);
    nodes_.push_back(std::move(node));
    return index;
  }

  void add(Op* op, uint32_t hazards) {
    std::vector<size_t> needs;
    for (const Value* value : freeValues({&op, 1}))
      if (const auto def = indexes_.find(value->def); def != indexes_.end()) needs.push_back(def->second);
    // What a check protects stays behind whatever holds the check back.
    const uint32_t earlier = mustFollow(hazards & kGuarded ? hazards | kUnsafe : hazards);
    for (size_t i = 0; i < kOrdering.size(); ++i)
      if (earlier & kOrdering[i]) needs.push_back(latest_[i]);
    // An update that passed a read of its array could no longer be made in place.
    walk(op, [&](const Op* nested) {
      for (const Value* value : nested->operands) {
        if (value->type->kind != TypeInfo::Array) continue;
        std::vector<size_t>& readers = readers_[value];
        if (!nested->has(kReads)) {
          std::ranges::copy_if(readers, std::back_inserter(needs),
                               [&](size_t reader) { return reader != nodes_.size(); });
          readers.clear();
        }
        readers.push_back(nodes_.size());
      }
    });
    const size_t index = indexes_[op] = addNode(op, hazards, std::move(needs));
    for (size_t i = 0; i < kOrdering.size(); ++i)
      if (hazards & kOrdering[i]) latest_[i] = addNode(nullptr, 0, {latest_[i], index});
  }

  void rankDraws() {
    std::vector<size_t> observations;
    for (size_t index = 0; index < nodes_.size(); ++index)
      if (nodes_[index].hazards & kJudges) observations.push_back(index);
    std::ranges::sort(observations, {},
                      [&](size_t index) { return std::pair(nodes_[index].lastDraw, index); });
    for (size_t rank = 0; rank < observations.size(); ++rank) {
      for (std::vector<size_t> pending{observations[rank]}; !pending.empty();) {
        Node& node = nodes_[pending.back()];
        pending.pop_back();
        if (node.rank != kNone) continue;
        node.rank = rank + 1;
        pending.insert(pending.end(), node.needs.begin(), node.needs.end());
      }
    }
  }

  std::vector<Node> nodes_;
  std::unordered_map<const Op*, size_t> indexes_;
  std::array<size_t, kOrdering.size()> latest_{};
  std::unordered_map<const Value*, std::vector<size_t>> readers_;
};

bool schedule(Module& module, Hazards& hazards, std::span<Op*> ops) {
  const auto has = [&](uint32_t hazard) {
    return [&hazards, hazard](Op* op) { return (hazards.of(op) & hazard) != 0; };
  };
  const auto firstDraw = std::ranges::find_if(ops, has(kRandom));
  if (firstDraw == ops.end() || std::none_of(firstDraw + 1, ops.end(), has(kJudges))) return false;

  const Ops order = Scheduler(hazards, ops).run();
  std::unordered_map<const Op*, size_t> places;
  for (size_t i = 0; i < ops.size(); ++i) places[ops[i]] = i;
  bool gains = false;
  const Op* observation = nullptr;  // of those so far, the one that was written last
  for (Op* op : order) {
    if (observation && has(kRandom)(op) && places[observation] > places[op]) {
      gains = true;
      noteEach(module, op, Code::Sample,
               format("postponed: drawn after the observation on line {}", observation->where.line));
    }
    // A weight that is the same for all particles tells them nothing.
    const auto tells = [&] {
      return has(kRandom)(op) || std::ranges::any_of(freeValues({&op, 1}), [&](const Value* value) {
               return hazards.isDrawn(value);
             });
    };
    if (has(kJudges)(op) && (!observation || places[op] > places[observation]) && tells()) observation = op;
  }
  if (gains) std::ranges::copy(order, ops.begin());
  return gains;
}

}  // namespace

void noteEach(Module& module, Op* op, Code code, const std::string& text) {
  walk(op, [&](const Op* nested) {
    if (nested->code == code) module.notes.push_back({nested->where, text});
  });
}

bool reorder(Module& module, Hazards& hazards, Region& region) {
  bool moved = false;
  auto start = region.ops.begin();
  for (auto at = start; at != region.ops.end(); ++at) {
    if (!(hazards.of(*at) & (kBarrier | kResamples))) continue;
    moved |= schedule(module, hazards, {start, at});
    start = at + 1;
  }
  return moved;
}

}  // namespace shoal::passes
