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
    return (op->code == Code::Global || op->code == Code::Length || op->code == Code::Add || op->code == Code::Sub) &&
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
  if (equal && equal->operands == compare->operands && branch[1] == step && leavesEarly(**branch, *loop, *test))
    body.ops.erase(branch);
  Value* last = before.apply(Code::Min, {compare->operands[1], before.integer(INT64_MAX - 1)});
  compare->code = Code::Lt;
  compare->operands[1] = before.apply(Code::WrapAdd, {last, before.integer(1)});
}

}  // namespace

void normalizeRanges(Module& module, Region& region) {
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) normalizeRanges(module, nested);
    if (op->code == Code::Loop) normalize({module, region, op->where}, op);
    region.ops.push_back(op);
  }
}

}  // namespace shoal::passes
