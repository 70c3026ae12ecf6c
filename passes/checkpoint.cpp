#include "passes/checkpoint.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kFewTrips = 4;

// A loop whose length the data sets is taken to be a time series.
bool walksData(const Op& loop) {
  const std::optional<CountedLoop> counted = asCounted(loop);
  return counted && isUniform(counted->from) && isUniform(counted->bound) &&
         constantOf(counted->bound).value_or(INT64_MAX) > kFewTrips;
}

// Whether it adds any weight but the correction of a proposal, which alone makes no checkpoint.
bool observes(Op* op, const Effects& effects) {
  return contains(op, [&](const Op* nested) {
    return nested->regions.empty() && effects.of(*nested) & kWeighs &&
           !(nested->code == Code::Weigh && nested->integer);
  });
}

// Under varying control each particle stops after its own k-th group of observations. That pays in a cycle
// that draws and observes, unless an outer cycle already brings the particles to a common checkpoint: the
// hidden lineages of one branch of a tree are better judged together.
class VaryingPlacer {
 public:
  struct Context {
    bool repeated = false;   // inside a cycle that has checkpoints
    bool active = false;     // the innermost cycle gets them
    bool recursing = false;  // and is a recursion
    auto operator<=>(const Context&) const = default;
  };

  VaryingPlacer(Module& module, const Effects& effects) : module_(module), effects_(effects) {}

  // Returns whether there are checkpoints in it now. `whole` says that one could only go after it.
  bool place(Op* op, Context context, bool& whole) {
    const bool draws = effects_.of(*op) & kDraws;
    whole = true;
    if (op->code == Code::Loop) {
      whole = !draws || (context.repeated && !walksData(*op));
      context = {true, !whole};
    } else if (op->code == Code::Call && op->callee->recursive) {
      whole = !context.recursing && (!draws || context.repeated);
      context = {true, !whole, !whole};
    } else if (op->code == Code::Call || !op->regions.empty()) {
      whole = false;
    }
    bool placed = op->code == Code::Call && place(op->callee, context);
    for (Region& region : op->regions) placed |= place(region, context);
    return placed;
  }

 private:
  bool place(Function* function, Context context) {
    const auto [known, isNew] = placed_.try_emplace({function, context}, false);
    if (isNew) known->second = place(function->body, context);
    return known->second;
  }

  bool place(Region& region, Context context) {
    bool placed = false;
    // A recursive call may come back to this region and add to it, so it is searched afresh for each
    // operation.
    for (Op* op : Ops(region.ops)) {
      if (!observes(op, effects_)) continue;
      bool whole = false;
      placed |= place(op, context, whole);
      if (!whole || !context.active) continue;
      placed = true;
      const auto after = std::ranges::find(region.ops, op) + 1;
      const auto next = std::find_if(after, region.ops.end(), [&](const Op* later) {
        return effects_.of(*later) & (kDraws | kWeighs | kSuspends);
      });
      if (next == region.ops.end() || ((*next)->code != Code::Weigh && (*next)->code != Code::Checkpoint))
        region.ops.insert(after, module_.newOp(Code::Checkpoint, op->where, {}, {}));
    }
    return placed;
  }

  Module& module_;
  const Effects& effects_;
  std::map<std::pair<const Function*, Context>, bool> placed_;
};

class UniformPlacer {
 public:
  explicit UniformPlacer(Module& module) : module_(module), effects_(module), varying_(module, effects_) {}

  void run() {
    for (const Function* function : module_.functions)
      if (function->role == Function::Role::Host) findRepeated(function->body, function->recursive);
    for (Function* function : module_.functions) {
      if (function->role != Function::Role::Host) continue;
      // A caller has placed the checkpoint before a function that only draws.
      const bool weighed = function != module_.model && effects_.of(function) & (kWeighs | kSuspends);
      observation_ = {};
      place(function->body, weighed, function->recursive || repeated_.contains(function));
    }
  }

 private:
  void findRepeated(const Region& region, bool repeated) {
    for (const Op* op : region.ops) {
      if (repeated && op->code == Code::Call && repeated_.insert(op->callee).second)
        findRepeated(op->callee->body, true);
      for (const Region& nested : op->regions) findRepeated(nested, repeated || op->code == Code::Loop);
    }
  }

  void noteObservations(Op* op) {
    walk(op, [&](const Op* nested) {
      if (nested->code == Code::Weigh && !nested->integer && nested->where) observation_ = nested->where;
    });
  }

  Op* resumable(const Ops& ops) {
    Region holder;
    Builder builder(module_, holder, ops[0]->where);
    Op* block = builder.block({});
    block->integer = kResumable;
    block->divergent = true;
    Region& body = block->regions[0];
    Cloner copies(module_);
    Values results;
    for (const Op* op : ops) {
      body.ops.push_back(copies.clone(*op));
      results.insert(results.end(), op->results.begin(), op->results.end());
    }
    builder.inside(block).exit(block, copies[results]);
    takeResults(block, results);
    return block;
  }

  // The observations that directly follow join the statement. Otherwise particles that finish early would
  // wait unjudged, and crowd out those that are still being weighed.
  void makeResumable(Ops& ops, Op* first) {
    const auto start = std::ranges::find(ops, first);
    const auto isVaryingWork = [&](const Op* op) { return needsKernel(*op, effects_); };
    auto end = start + 1;
    for (auto at = end;; ++at) {
      const uint32_t traits = effects_.of(**at);
      const bool commutes = (isSpeculatable(**at) || (*at)->code == Code::Length) && !isVaryingWork(*at);
      if (!commutes && (!isVaryingWork(*at) || traits & (kDraws | kSuspends))) break;
      if (traits & kWeighs) end = at + 1;
    }
    Ops before;
    Ops inside;
    std::partition_copy(start, end, std::back_inserter(inside), std::back_inserter(before), isVaryingWork);
    before.push_back(resumable(inside));
    ops.insert(ops.erase(start, end), before.begin(), before.end());
  }

  // `weighed` says that weight may have been added since the last checkpoint.
  void place(Region& region, bool weighed, bool repeated) {
    // The checkpoint goes as early as it can, so that what prepares the draw is not resampled too.
    size_t earliest = 0;
    Ops suspending;
    for (Op* op : std::exchange(region.ops, {})) {
      const uint32_t traits = effects_.of(*op);
      const bool inKernel = needsKernel(*op, effects_);
      const bool weighs = observes(op, effects_);
      const bool placesItsOwn =
          !inKernel && traits & (kWeighs | kSuspends) && (!op->regions.empty() || op->code == Code::Call);
      if (weighed && traits & kDraws && !placesItsOwn) {
        region.ops.insert(region.ops.begin() + ptrdiff_t(earliest),
                          module_.newOp(Code::Checkpoint, observation_ ? observation_ : op->where, {}, {}));
        weighed = false;
      }
      const bool isLoop = op->code == Code::Loop;
      if (isLoop) noteObservations(op);
      if (placesItsOwn)
        for (Region& nested : op->regions) place(nested, weighed || (isLoop && weighs), repeated || isLoop);
      noteObservations(op);
      bool whole = false;
      const bool placed = inKernel && weighs && varying_.place(op, {repeated}, whole);
      if (placed || (inKernel && traits & kSuspends)) suspending.push_back(op);
      region.ops.push_back(op);
      weighed = weighs || (weighed && op->code != Code::Checkpoint);
      if (traits & (kWeighs | kSuspends) || !escapesOf(op).empty()) earliest = region.ops.size();
    }
    // From the last, so that a statement never takes in one that has checkpoints of its own.
    for (; !suspending.empty(); suspending.pop_back()) makeResumable(region.ops, suspending.back());
  }

  Module& module_;
  const Effects effects_;
  VaryingPlacer varying_;
  std::set<const Function*> repeated_;
  Location observation_;  // the latest, by which a checkpoint is named
};

}  // namespace

void placeCheckpoints(Module& module) { UniformPlacer(module).run(); }

}  // namespace shoal::passes
