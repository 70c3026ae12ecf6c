#include "ir/structure.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace shoal::ir {

namespace {

class Matcher {
 public:
  bool match(const Op* left, const Op* right) {
    const auto same = [&](const void* ours, const void* theirs) {
      const auto found = partners_.find(ours);
      return (found == partners_.end() ? ours : found->second) == theirs;
    };
    partners_[left] = right;
    return left->code == right->code && left->integer == right->integer && left->callee == right->callee &&
           std::bit_cast<int64_t>(left->real) == std::bit_cast<int64_t>(right->real) &&
           left->text == right->text && same(left->target, right->target) &&
           std::ranges::equal(left->operands, right->operands, same) && pair(left->results, right->results) &&
           std::ranges::equal(left->regions, right->regions, [&](const Region& ours, const Region& theirs) {
             return pair(ours.arguments, theirs.arguments) &&
                    std::ranges::equal(ours.ops, theirs.ops,
                                       [&](const Op* a, const Op* b) { return match(a, b); });
           });
  }

 private:
  bool pair(const Values& left, const Values& right) {
    return std::ranges::equal(left, right, [&](const Value* ours, const Value* theirs) {
      partners_[ours] = theirs;
      return ours->type == theirs->type;
    });
  }

  std::unordered_map<const void*, const void*> partners_;  // of values and of exits' targets
};

}  // namespace

bool areAlike(const Op& left, const Op& right) { return Matcher().match(&left, &right); }

size_t sizeOf(const Region& region) {
  size_t size = 0;
  walk(region, [&](const Op* op) { size += op->code == Code::Const ? 0 : 1; });
  return size;
}

Ops exitsTo(const Op* target, const Region& region) {
  Ops exits;
  walk(region, [&](Op* op) {
    if (op->target == target) exits.push_back(op);
  });
  return exits;
}

Ops exitsTo(const Op* target) {
  Ops exits;
  for (const Region& region : target->regions)
    std::ranges::copy(exitsTo(target, region), std::back_inserter(exits));
  return exits;
}

Ops escapesOf(Op* op) {
  if (op->regions.empty()) return op->target ? Ops{op} : Ops{};
  std::unordered_set<const Op*> inside;
  Ops escapes;
  walk(op, [&](Op* nested) {
    if (!nested->regions.empty()) inside.insert(nested);
    if (nested->target && !inside.contains(nested->target)) escapes.push_back(nested);
  });
  return escapes;
}

Values freeValues(std::span<Op* const> ops) {
  std::unordered_set<const Value*> seen;
  Values free;
  for (Op* top : ops) {
    walk(top, [&](const Op* op) {
      for (Value* operand : op->operands)
        if (seen.insert(operand).second) free.push_back(operand);
      seen.insert(op->results.begin(), op->results.end());
      for (const Region& region : op->regions) seen.insert(region.arguments.begin(), region.arguments.end());
    });
  }
  return free;
}

void substitute(Region& region, const Substitution& substitution) {
  if (substitution.empty()) return;
  walk(region, [&](Op* op) {
    for (Value*& operand : op->operands)
      for (auto found = substitution.find(operand); found != substitution.end();
           found = substitution.find(operand))
        operand = found->second;
  });
}

std::optional<CountedLoop> asCounted(const Op& loop) {
  const Region& body = loop.regions[0];
  const Op* next = nextOf(loop);
  const auto test = std::ranges::find_if(
      body.ops, [](const Op* op) { return op->code != Code::Const && op->code != Code::Lt; });
  if (!next || (*test)->code != Code::If) return std::nullopt;
  const Op* compare = definedBy((*test)->operands[0], Code::Lt);
  if (!compare || (*test)->regions[0].ops[0]->target != *test ||
      (*test)->regions[1].ops.back()->target == *test)
    return std::nullopt;
  const size_t counter = positionOf(body.arguments, compare->operands[0]);
  Value* bound = compare->operands[1];
  if (counter == body.arguments.size() || std::ranges::count(body.arguments, bound) != 0) return std::nullopt;
  const Op* step = definedBy(next->operands[counter], Code::WrapAdd);
  if (!step || step->operands[0] != body.arguments[counter] || constantOf(step->operands[1]) != 1)
    return std::nullopt;
  return CountedLoop{counter, loop.operands[counter], bound, *test};
}

}  // namespace shoal::ir
