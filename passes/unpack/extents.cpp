#include "passes/unpack/extents.h"

#include <algorithm>
#include <utility>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

// The lattice rises from kUnseen through the small numbers to kAny.
constexpr int64_t kUnseen = INT64_MIN;
constexpr int64_t kAny = INT64_MAX;
constexpr int64_t kLargest = 1 << 20;
constexpr int kMostRounds = 16;

int64_t merged(int64_t a, int64_t b) { return a == kUnseen || a == b ? b : b == kUnseen ? a : kAny; }

int64_t combine(Code code, int64_t a, int64_t b) {
  if (a == kUnseen || b == kUnseen) return kUnseen;
  if (a < -kLargest || a > kLargest || b < -kLargest || b > kLargest) return kAny;
  switch (code) {
    case Code::Add:
    case Code::WrapAdd: return a + b;
    case Code::Sub: return a - b;
    case Code::Max: return std::max(a, b);
    default: return kAny;
  }
}

size_t depthOf(Type type) {
  if (type->kind != TypeInfo::Array) return type->kind == TypeInfo::Int ? 1 : 0;
  const bool nested = type->element.size() == 1 && type->element[0]->kind == TypeInfo::Array;
  return nested ? 1 + depthOf(type->element[0]) : 1;
}

}  // namespace

KnownExtents::KnownExtents(const Module& module) : pinned_{module.init, module.model} {
  if (module.init)  // an input's default is set under a condition
    for (const Op* op : module.init->body.ops)
      if (op->code == Code::SetGlobal) constants_[op->integer] = op->operands[0];
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (op->callee && op->code != Code::Call) pinned_.insert(op->callee);
    });
  for (int round = 0; round < kMostRounds && std::exchange(changed_, false); ++round) {
    for (const Function* function : module.functions) {
      if (pinned_.contains(function))
        for (const Value* parameter : function->parameters()) join(parameter, {});
      visit(function->body, nullptr);
    }
  }
  if (changed_) extents_.clear();
}

Extents KnownExtents::of(const Value* value) const {
  const auto found = extents_.find(value);
  if (found == extents_.end()) return {};
  const Extents& all = found->second;
  return {all.begin(), std::ranges::find_if(all, [](int64_t n) { return n == kUnseen || n == kAny; })};
}

Extents& KnownExtents::at(const Value* value) {
  return extents_.try_emplace(value, depthOf(value->type), kUnseen).first->second;
}

// What `with` does not reach down to may be anything.
void KnownExtents::join(const Value* value, const Extents& with) {
  if (depthOf(value->type) == 0) return;
  Extents& extents = at(value);
  for (size_t i = 0; i < extents.size(); ++i) {
    const int64_t both = merged(extents[i], i < with.size() ? with[i] : kAny);
    changed_ |= std::exchange(extents[i], both) != both;
  }
}

void KnownExtents::joinAll(const Values& values, const Values& with) {
  for (size_t i = 0; i < values.size(); ++i)
    if (depthOf(values[i]->type) > 0) join(values[i], at(with[i]));
}

void KnownExtents::visit(const Region& region, const Op* owner) {
  for (const Op* op : region.ops) {
    if (op->code == Code::Exit && op->target->code == Code::Loop) {
      for (size_t i = 0; i < op->operands.size(); ++i) {
        Extents extents = at(op->operands[i]);
        if (op->operands[i]->type->kind == TypeInfo::Array)
          extents[0] = lengthAfter(*op->target, op->operands[i]);
        join(op->target->results[i], extents);
      }
    } else if (const Values* receivers = receiversOf(*op, owner)) {
      joinAll(*receivers, op->operands);
    } else if (op->regions.empty()) {
      transfer(*op);
    }
    for (const Region& nested : op->regions) visit(nested, op);
  }
}

// A comprehension's length grows while it runs, but its last is known if the number of its steps is.
int64_t KnownExtents::lengthAfter(const Op& loop, const Value* carried) {
  const Values& arguments = loop.regions[0].arguments;
  const size_t index = positionOf(arguments, carried);
  const std::optional<CountedLoop> counted = index < arguments.size() ? asCounted(loop) : std::nullopt;
  const Op* push = counted ? definedBy(nextOf(loop)->operands[index], Code::Push) : nullptr;
  if (!push || push->operands[0] != carried || exitsTo(&loop).size() != 1) return at(carried)[0];
  const int64_t steps =
      combine(Code::Max, combine(Code::Sub, at(counted->bound)[0], at(counted->from)[0]), 0);
  return combine(Code::Add, at(loop.operands[index])[0], steps);
}

// Of an array with that length, whose elements include the operands from `firstElement` on.
Extents KnownExtents::filled(const Op& op, int64_t length, size_t firstElement) {
  Extents extents(depthOf(op.result()->type), kUnseen);
  extents[0] = length;
  for (size_t level = 1; level < extents.size(); ++level) {
    if (op.code == Code::Store || op.code == Code::Push) extents[level] = at(op.operands[0])[level];
    for (size_t i = firstElement; i < op.operands.size(); ++i)
      extents[level] = merged(extents[level], at(op.operands[i])[level - 1]);
  }
  return extents;
}

void KnownExtents::transfer(const Op& op) {
  const Values& in = op.operands;
  switch (op.code) {
    case Code::Reserve: return join(op.result(), filled(op, 0, 1));
    case Code::ArrayOf: return join(op.result(), filled(op, op.integer, 0));
    case Code::Store: return join(op.result(), filled(op, at(in[0])[0], 2));
    case Code::Push: return join(op.result(), filled(op, combine(Code::Add, at(in[0])[0], 1), 1));
    case Code::Length: return join(op.result(), at(in[0]));
    case Code::Load:
    case Code::Take: {
      const Extents& array = at(in[0]);
      const size_t first = op.code == Code::Take ? 1 : 0;
      if (first == 1) join(op.result(), array);
      for (size_t i = first; i < op.results.size(); ++i)
        join(op.results[i], {array.begin() + 1, array.end()});
      return;
    }
    case Code::Call:
      joinAll(op.callee->parameters(), in);
      if (const Op* end = op.callee->body.ops.back(); end->code == Code::Return)
        joinAll(op.results, end->operands);
      return;
    default: break;
  }
  for (const Value* result : op.results) {
    const bool isInt = result->type->kind == TypeInfo::Int;
    if (op.code == Code::Global && constants_.contains(op.integer))
      join(result, at(constants_[op.integer]));
    else if (op.code == Code::Const && isInt)
      join(result, {combine(Code::Add, std::max(op.integer, kUnseen + 1), 0)});
    else if (isInt && in.size() == 2 && in[0]->type == result->type && in[1]->type == result->type)
      join(result, {combine(op.code, at(in[0])[0], at(in[1])[0])});
    else
      join(result, {});
  }
}

}  // namespace shoal::passes
