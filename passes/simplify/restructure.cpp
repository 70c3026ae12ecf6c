#include "passes/simplify/restructure.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/builder.h"
#include "ir/effects.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kMaxSpeculated = 6;  // operations in an arm that becomes a `select`

// Emits a region's operations in place of the construct that its last one leaves, if it leaves `owner`.
Values splice(Emitter& out, const Ops& ops, const Op* owner) {
  const bool leaves = ops.back()->target == owner;
  for (size_t i = 0; i + leaves < ops.size(); ++i) out.append(ops[i]);
  return leaves ? ops.back()->operands : owner->results;
}

// A result that every exit takes from the same outer value is that value.
Values keep(Emitter& out, Op* op) {
  out.append(op);
  const Ops exits = exitsTo(op);
  if (exits.empty()) {
    out.append(out.module.newOp(Code::Unreachable, op->where, {}, {}));
    return op->results;
  }
  Values results = op->results;
  for (size_t i = 0; i < results.size(); ++i) {
    Value* value = exits[0]->operands[i];
    // Values are numbered in order of creation, and a construct's results before anything in it.
    const bool outer = value->id < op->results[0]->id || isLiteral(value);
    if (outer && std::ranges::all_of(exits, [&](const Op* exit) { return exit->operands[i] == value; }))
      results[i] = value;
  }
  return results;
}

bool isCheap(const Region& arm, const Op* branch) {
  return arm.ops.back()->target == branch && arm.ops.size() <= kMaxSpeculated + 1 &&
         std::all_of(arm.ops.begin(), arm.ops.end() - 1,
                     [](const Op* op) { return isSpeculatable(*op) && !op->has(kMath | kGlobal); });
}

std::optional<Values> asSelects(Emitter& out, const Op* branch) {
  if (!isCheap(branch->regions[0], branch) || !isCheap(branch->regions[1], branch)) return std::nullopt;
  const Values& yes = branch->regions[0].ops.back()->operands;
  const Values& no = branch->regions[1].ops.back()->operands;
  for (size_t i = 0; i < yes.size(); ++i)
    if (yes[i]->type->isReference() && yes[i] != no[i]) return std::nullopt;
  for (const Region& arm : branch->regions) splice(out, arm.ops, branch);
  Values results = yes;
  for (size_t i = 0; i < yes.size(); ++i)
    if (yes[i] != no[i])
      results[i] = out.apply(Code::Select, {branch->operands[0], yes[i], no[i]}, branch->where);
  return results;
}

Values emitIf(Emitter& out, Op* branch) {
  if (std::optional<Values> selected = asSelects(out, branch)) return *std::move(selected);
  const std::array exits{exitsTo(branch, branch->regions[0]), exitsTo(branch, branch->regions[1])};
  for (const size_t side : {0, 1}) {
    // When only one arm goes on, it becomes the code after the `if`.
    Ops& arm = branch->regions[side].ops;
    const bool goesOn = exits[side] == Ops{arm.back()} ||
                        (exits[side].empty() && branch->regions[1 - side].ops.back()->code == Code::Raise);
    if (!goesOn || !exits[1 - side].empty()) continue;
    Op* onwards = out.module.newOp(Code::Exit, branch->where, {}, {});
    onwards->target = branch;
    const Ops rest = std::exchange(arm, {onwards});
    out.append(branch);
    out.assume(branch->operands[0], side == 0);
    Values results = splice(out, rest, branch);
    branch->results.clear();
    return results;
  }
  return keep(out, branch);
}

// An `if` that leaves the block, with the rest of the block after it, is an `if` with the rest in its other
// arm.
bool absorb(Op* block, const Ops& ops) {
  Op* branch = ops[0];
  if (branch->code != Code::If) return false;
  const Ops exits = exitsTo(branch);
  if (!exits.empty()) {
    const auto arm = std::ranges::find(branch->regions, exits, &Region::ops);
    if (arm == branch->regions.end() || !branch->results.empty()) return false;
    arm->ops.assign(ops.begin() + 1, ops.end());
  }
  for (const Region& arm : branch->regions)
    for (Op* exit : exitsTo(block, arm)) exit->target = branch;
  takeResults(branch, block->results);
  return true;
}

Values emitBlock(Emitter& out, Op* block) {
  Ops& ops = block->regions[0].ops;
  const auto first = std::ranges::find_if(
      ops, [&](Op* op) { return contains(op, [&](const Op* nested) { return nested->target == block; }); });
  if (first >= ops.end() - 1) return splice(out, ops, block);
  std::for_each(ops.begin(), first, [&](Op* op) { out.append(op); });
  ops.erase(ops.begin(), first);
  return absorb(block, ops) ? emitIf(out, ops[0]) : keep(out, block);
}

// A loop that nothing leaves can still end by killing the particle.
bool isEndless(Op* loop) {
  const auto mayKill = [](const Op* op) {
    return op->has(kWeighs) || op->callee || op->code == Code::Invoke;
  };
  return nextOf(*loop) && exitsTo(loop).empty() && escapesOf(loop).empty() && !contains(loop, mayKill);
}

Values emitLoop(Emitter& out, Op* loop) {
  if (isEndless(loop)) {
    Op* message = out.module.newOp(Code::Const, {}, {}, {out.module.stringType()});
    message->text = "this loop never ends";
    out.append(out.module.newOp(Code::Raise, loop->where, out.emit(message), {}));
    return loop->results;
  }
  if (nextOf(*loop)) {
    const Op* earlier = loop->results.empty() ? nullptr : out.earlierLoop(loop);
    return earlier ? earlier->results : keep(out, loop);
  }
  Region& body = loop->regions[0];
  Substitution initial;
  for (size_t i = 0; i < loop->operands.size(); ++i) initial[body.arguments[i]] = loop->operands[i];
  substitute(body, initial);
  loop->code = Code::Block;
  loop->operands.clear();
  body.arguments.clear();
  return emitBlock(out, loop);
}

}  // namespace

Values emitConstruct(Emitter& out, Op* op) {
  return op->code == Code::If      ? emitIf(out, op)
         : op->code == Code::Block ? emitBlock(out, op)
                                   : emitLoop(out, op);
}

}  // namespace shoal::passes
