// Questions about the structure of regions: where they exit to, what they use, which loops count.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/ir.h"

namespace shoal::ir {

using Ops = std::vector<Op*>;
using Substitution = std::unordered_map<const Value*, Value*>;

// The size of the list if the value is not in it.
inline size_t positionOf(const Values& values, const Value* value) {
  return size_t(std::ranges::find(values, value) - values.begin());
}

inline Values joined(Values front, const Values& rest) {
  front.insert(front.end(), rest.begin(), rest.end());
  return front;
}

// Calls `visit` on an operation and on all those nested in it.
template <class Visit>
void walk(Op* op, Visit&& visit) {
  visit(op);
  for (const Region& region : op->regions) walk(region, visit);
}

template <class Test>
bool contains(Op* op, Test&& test) {
  if (test(op)) return true;
  for (const Region& region : op->regions)
    for (Op* nested : region.ops)
      if (contains(nested, test)) return true;
  return false;
}

size_t sizeOf(const Region& region);

// The exits to `target` in a region, at any depth.
Ops exitsTo(const Op* target, const Region& region);
Ops exitsTo(const Op* target);

// The exits in `op` that leave more than `op`.
Ops escapesOf(Op* op);

// The values that the operations use and do not define, in order of first use.
Values freeValues(std::span<Op* const> ops);

// Whether two operations, with all that they contain, differ only in their places and the names they define.
bool areAlike(const Op& left, const Op& right);

void substitute(Region& region, const Substitution& substitution);

// The values that an exit, a `next` or a loop's entry hands its operands to.
inline const Values* receiversOf(const Op& op, const Op* owner) {
  if (op.code == Code::Exit) return &op.target->results;
  if (op.code == Code::Loop) return &op.regions[0].arguments;
  return op.code == Code::Next ? &owner->regions[0].arguments : nullptr;
}

// Calls `visit(from, to)` for each of those.
template <class Visit>
void forEachMove(const Region& region, const Op* owner, const Visit& visit) {
  for (const Op* op : region.ops) {
    if (const Values* receivers = receiversOf(*op, owner))
      for (size_t i = 0; i < receivers->size(); ++i) visit(op->operands[i], (*receivers)[i]);
    for (const Region& nested : op->regions) forEachMove(nested, op, visit);
  }
}

// The `next` of a loop; null if it never repeats.
inline Op* nextOf(const Op& loop) {
  Op* last = loop.regions[0].ops.back();
  return last->code == Code::Next ? last : nullptr;
}

inline Op* definedBy(const Value* value, Code code) {
  return value->def && value->def->code == code ? value->def : nullptr;
}

inline bool isLiteral(const Value* value) {
  return definedBy(value, Code::Const) || definedBy(value, Code::Null);
}

// Whether code that is entered part of the way through can make the value anew.
inline bool isRecomputed(const Value* value) { return isLiteral(value) || definedBy(value, Code::Global); }

// Of a bool or an int.
inline std::optional<int64_t> constantOf(const Value* value) {
  const Op* def = definedBy(value, Code::Const);
  return def && value->type->kind <= TypeInfo::Int ? std::optional(def->integer) : std::nullopt;
}

// Of a bool, an int or a real.
inline bool isConstant(const Value* value, double number) {
  const Op* def = definedBy(value, Code::Const);
  return def && (value->type->kind == TypeInfo::Real ? def->real : double(def->integer)) == number;
}

// A loop that begins by leaving unless its counter is below a fixed bound, and adds one to it each time.
struct CountedLoop {
  size_t counter;  // which argument
  Value* from;
  Value* bound;  // defined outside the loop, or a constant
  Op* test;      // the `if`, whose second arm leaves
};
std::optional<CountedLoop> asCounted(const Op& loop);

}  // namespace shoal::ir
