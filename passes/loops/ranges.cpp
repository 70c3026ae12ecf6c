#include "passes/loops/ranges.h"

#include <utility>

#include "passes/loops/indexes.h"

namespace shoal::passes {

using namespace ir;

namespace {

// No run counts from here to the largest int, which a half-open range cannot include.
constexpr int64_t kLatestStart = int64_t{1} << 32;

// Whether the `if` leaves the loop just as the test would in the next iteration.
bool leavesEarly(const Op& branch, const Op& loop, const Op& test) {
  const Op* early = branch.regions[0].ops[0];
  const Op* regular = test.regions[1].ops[0];
  if (early->target != &loop || regular->target != &loop || branch.regions[1].ops[0]->target != &branch ||
      !branch.results.empty())
    return false;
  Values expected = regular->operands;
  for (Value*& value : expected)
    if (const size_t position = positionOf(loop.regions[0].arguments, value); position < loop.operands.size())
      value = nextOf(loop)->operands[position];
  return expected == early->operands;
}

void normalize(Builder before, Op* loop) {
  Region& body = loop->regions[0];
  const auto isHeader = [](const Op* op) { return op->code != Code::If; };
  const auto found = std::ranges::find_if_not(body.ops, isHeader);
  if (found == body.ops.end() || found == body.ops.begin() || !nextOf(*loop)) return;
  const Op* test = *found;
  Op* compare = *(found - 1);
  if (test->operands[0]->def != compare || (compare->code != Code::Lt && compare->code != Code::Le)) return;
  const size_t counter = positionOf(body.arguments, compare->operands[0]);
  if (counter == body.arguments.size() || compare->operands[0]->type->kind != TypeInfo::Int) return;
  Op* step = nextOf(*loop)->operands[counter]->def;
  if (!step || (step->code != Code::Add && step->code != Code::WrapAdd) ||
      step->operands[0] != body.arguments[counter] || constantOf(step->operands[1]) != 1 ||
      test->regions[0].ops[0]->target != test || test->regions[1].ops[0]->target != loop)
    return;
  const auto isArgument = [&](const Value* value) { return std::ranges::count(body.arguments, value) != 0; };
  const auto isInvariant = [&](const Op* op) {
    return (op->code == Code::Global || op->code == Code::Length || op->code == Code::Add ||
            op->code == Code::Sub) &&
           std::ranges::none_of(op->operands, isArgument);
  };
  const bool closed = compare->code == Code::Le;
  if (!std::all_of(body.ops.begin(), found - 1, isInvariant) || isArgument(compare->operands[1]) ||
      (closed && constantOf(loop->operands[counter]).value_or(INT64_MAX) > kLatestStart))
    return;

  // The bound is computed at least once anyway.
  before.region().ops.insert(before.region().ops.end(), body.ops.begin(), found - 1);
  body.ops.erase(body.ops.begin(), found - 1);
  step->code = Code::WrapAdd;
  if (!closed) return;
  const auto branch = body.ops.end() - 3;  // before the step and the `next`
  const Op* equal = (*branch)->code == Code::If ? definedBy((*branch)->operands[0], Code::Eq) : nullptr;
  if (equal && equal->operands == compare->operands && branch[1] == step &&
      leavesEarly(**branch, *loop, *test))
    body.ops.erase(branch);
  Value* last = before.apply(Code::Min, {compare->operands[1], before.integer(INT64_MAX - 1)});
  compare->code = Code::Lt;
  compare->operands[1] = before.apply(Code::WrapAdd, {last, before.integer(1)});
}

// Counts the negation upwards, where the loop counts down to a constant.
void turnRound(Builder before, Op* loop) {
  Region& body = loop->regions[0];
  Op* next = nextOf(*loop);
  if (!next || body.ops.size() < 3) return;
  Op* compare = body.ops[0];
  const Op* test = body.ops[1];
  if ((compare->code != Code::Lt && compare->code != Code::Le) || test->code != Code::If ||
      test->operands[0] != compare->result() || test->regions[0].ops[0]->target != test ||
      test->regions[1].ops[0]->target != loop)
    return;
  Value* counter = compare->operands[1];
  const size_t position = positionOf(body.arguments, counter);
  const int64_t limit = constantOf(compare->operands[0]).value_or(INT64_MAX);
  const Op* step =
      position < body.arguments.size() ? definedBy(next->operands[position], Code::Sub) : nullptr;
  if (!step || step->operands[0] != counter || constantOf(step->operands[1]) != 1 || limit < -kLatestStart ||
      limit > kLatestStart || std::ranges::count(test->regions[1].ops[0]->operands, counter) != 0)
    return;

  const int64_t end = compare->code == Code::Le ? limit - 1 : limit;
  Value* minusOne = before.integer(-1);
  // Without this `max` the negation of the least int would wrap.
  Value* start = before.apply(Code::Max, {loop->operands[position], before.integer(-INT64_MAX)});
  loop->operands[position] = before.apply(Code::WrapMul, {start, minusOne});
  Value* rising = body.arguments[position] = before.module.newValue(counter->type);
  compare->code = Code::Lt;
  compare->operands = {rising, before.integer(-end)};
  Op* negation = before.module.newOp(Code::WrapMul, loop->where, {rising, minusOne}, {});
  takeResults(negation, {counter});
  Op* increment =
      before.module.newOp(Code::WrapAdd, loop->where, {rising, before.integer(1)}, {counter->type});
  next->operands[position] = increment->result();
  body.ops.insert(body.ops.begin() + 2, {negation, increment});
}

// Gives a counter to a loop that begins by asking the length of an array, and pushes once.
void countPushes(Builder before, Op* loop) {
  Region& body = loop->regions[0];
  Op* next = nextOf(*loop);
  const Op* length = body.ops[0];
  if (!next || length->code != Code::Length) return;
  const size_t position = positionOf(body.arguments, length->operands[0]);
  const Op* push =
      position < body.arguments.size() ? definedBy(next->operands[position], Code::Push) : nullptr;
  if (!push || push->operands[0] != length->operands[0]) return;
  Value* counter = body.arguments.emplace_back(length->result());
  counter->def = nullptr;
  loop->operands.push_back(before.value(Code::Length, {loop->operands[position]}, counter->type));
  Op* step = before.module.newOp(Code::WrapAdd, loop->where, {counter, before.integer(1)}, {counter->type});
  next->operands.push_back(step->result());
  body.ops.insert(body.ops.end() - 1, step);
  body.ops.erase(body.ops.begin());
}

}  // namespace

void normalizeRanges(Module& module, Region& region) {
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) normalizeRanges(module, nested);
    if (op->code == Code::Loop) {
      countPushes({module, region, op->where}, op);
      normalize({module, region, op->where}, op);
      turnRound({module, region, op->where}, op);
    }
    region.ops.push_back(op);
  }
}

}  // namespace shoal::passes
