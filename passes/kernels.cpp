#include "passes/kernels.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "passes/outline.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

// How many draws, weights and elementary functions make vector lanes worth a kernel of their own.
constexpr size_t kWorthAtEnd = 1;
constexpr size_t kWorthBetween = 4;
// In operations. LLVM's time grows faster than a function's length.
constexpr size_t kLongKernel = 300;
constexpr size_t kShortStep = 80;

bool isSplat(const Op* op) { return op->code == Code::Widen && isUniform(op->operands[0]); }

bool prints(Op* op) {
  return contains(op, [](const Op* nested) { return nested->code == Code::Printing; });
}

// A kernel broadcasts uniform values by itself.
void dropSplats(Region& region, Substitution& narrow) {
  std::erase_if(region.ops, [&](const Op* op) {
    if (isSplat(op)) narrow[op->result()] = op->operands[0];
    return isSplat(op);
  });
  for (Op* op : region.ops)
    for (Region& nested : op->regions) dropSplats(nested, narrow);
}

class Splitter {
 public:
  Splitter(Module& module, const Effects& effects, Function& host)
      : effects_(effects), outliner_(module, host) {}

  void split(Region& region) {
    Pending pending;
    for (Op* op : std::exchange(region.ops, {})) {
      if (needsKernel(*op, effects_) || sinks(op)) {
        // A launch chooses a living particle to print.
        if ((pending.weighs && prints(op)) || pending.size > kLongKernel)
          launchAll(std::exchange(pending, {}).ops, region);
        std::unordered_set<const Value*> inside;
        hoistUniform(*op, inside, region);
        pending.ops.push_back(op);
        walk(op, [&](const Op*) { ++pending.size; });
        pending.results.insert(op->results.begin(), op->results.end());
        pending.weighs |= (effects_.of(*op) & kWeighs) != 0;
        continue;
      }
      if (!pending.ops.empty() && !overtakes(op, pending)) launchAll(std::exchange(pending, {}).ops, region);
      loops_ += op->code == Code::Loop;
      for (Region& nested : op->regions) split(nested);
      loops_ -= op->code == Code::Loop;
      region.ops.push_back(op);
    }
  }

 private:
  struct Pending {
    Ops ops;
    std::unordered_set<const Value*> results;
    bool weighs = false;
    size_t size = 0;
  };

  // Whether a uniform branch can go into the kernel around it, since the host would do nothing else for it.
  bool sinks(Op* op) const {
    return !op->regions.empty() && std::ranges::all_of(op->results, isVarying) && escapesOf(op).empty() &&
           hasKernelWork(op) && fitsKernel(*op);
  }

  bool hasKernelWork(Op* op) const {
    return contains(op, [&](const Op* nested) { return needsKernel(*nested, effects_); });
  }

  bool fitsKernel(const Op& op) const {
    if (needsKernel(op, effects_)) return true;
    if (op.code == Code::Loop) return false;
    if (op.regions.empty())
      return op.has(kEnds) || isSpeculatable(op) || (isSplat(&op) && isVarying(op.result()));
    return std::ranges::all_of(op.regions, [&](const Region& region) {
      return std::ranges::all_of(region.ops, [&](const Op* nested) { return fitsKernel(*nested); });
    });
  }

  void hoistUniform(Op& op, std::unordered_set<const Value*>& inside, Region& host) {
    inside.insert(op.results.begin(), op.results.end());
    for (Region& region : op.regions) {
      inside.insert(region.arguments.begin(), region.arguments.end());
      std::erase_if(region.ops, [&](Op* nested) {
        const bool moves =
            isSpeculatable(*nested) && std::ranges::all_of(nested->results, isUniform) &&
            std::ranges::none_of(nested->operands, [&](auto* value) { return inside.contains(value); });
        moves ? host.ops.push_back(nested) : hoistUniform(*nested, inside, host);
        return moves;
      });
    }
  }

  // Whether a host operation can run before the pending statements, so that their kernel can go on growing.
  bool overtakes(Op* op, const Pending& pending) const {
    const auto isPending = [&](const Value* value) { return pending.results.contains(value); };
    if (op->has(kEnds) || !escapesOf(op).empty() || std::ranges::any_of(freeValues({&op, 1}), isPending))
      return false;
    return !contains(op, [&](const Op* nested) {
      if (nested->code == Code::Weigh && isUniform(nested->operands[0])) return false;
      // An update would have to copy an array that the kernel is yet to read.
      if (needsKernel(*nested, effects_) || updatesArray(*nested) || nested->code == Code::Extern)
        return true;
      if (nested->callee &&
          (nested->callee->role == Function::Role::Host || effects_.of(*nested) & kAllocates))
        return true;
      const uint32_t traits = effects_.of(*nested);
      const bool mayFail = traits & kRaises || nested->code == Code::Loop || nested->callee;
      return traits & (kWrites | kSuspends) || (mayFail && pending.weighs);
    });
  }

  size_t vectorWork(std::span<Op* const> ops) const {
    size_t work = 0;
    for (Op* op : ops)
      walk(op, [&](const Op* nested) { work += nested->has(kDraws | kWeighs | kMath) || nested->callee; });
    return work;
  }

  // Statements that must go lane by lane get kernels of their own, so that the others keep their vector
  // lanes.
  void launchAll(const Ops& ops, Region& region) {
    const auto isScalar = [](Op* op) {
      return contains(op, [](const Op* nested) { return needsOneLane(*nested); });
    };
    auto start = ops.begin();
    for (auto at = ops.begin(); at != ops.end();) {
      const auto end = std::find_if(at, ops.end(), isScalar);
      if (vectorWork({at, end}) >= (at == ops.begin() || end == ops.end() ? kWorthAtEnd : kWorthBetween)) {
        launch({start, at}, region);
        const auto cut = at + drawingHalf({at, end});
        launch({at, cut}, region);
        launch({cut, end}, region);
        start = end;
      }
      at = std::find_if_not(end, ops.end(), isScalar);
    }
    launch({start, ops.end()}, region);
  }

  // A short step that draws and then takes an elementary function is one long chain of latencies. The
  // processor overlaps several gangs only if each half is a kernel. Gives the length of the first, or 0 for
  // any other statements.
  ptrdiff_t drawingHalf(std::span<Op* const> ops) const {
    size_t size = 0;
    for (Op* op : ops) walk(op, [&](const Op*) { ++size; });
    const auto draws = [&](const Op* op) { return (effects_.of(*op) & kDraws) != 0; };
    const auto end = std::find_if(ops.rbegin(), ops.rend(), draws).base();
    const bool chained = std::any_of(end, ops.end(), [](const Op* op) { return op->has(kMath); });
    return loops_ > 0 && size < kShortStep && chained ? end - ops.begin() : 0;
  }

  void launch(std::span<Op* const> ops, Region& region) {
    if (ops.empty()) return;
    Function* kernel = outliner_.outline(ops, region, Code::Launch, "kernel");
    kernel->role = Function::Role::Kernel;
    std::ranges::fill(kernel->resultShapes, Shape::Varying);
    Substitution narrow;
    dropSplats(kernel->body, narrow);
    substitute(kernel->body, narrow);
  }

  const Effects& effects_;
  Outliner outliner_;
  int loops_ = 0;  // around the region that is being split
};

}  // namespace

void splitKernels(Module& module) {
  const Effects effects(module);
  for (Function* function : std::vector(module.functions))
    if (function->role == Function::Role::Host) Splitter(module, effects, *function).split(function->body);
}

}  // namespace shoal::passes
