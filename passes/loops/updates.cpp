// The part of Indexes that follows an array through a loop.
#include <cstdlib>

#include "passes/loops/indexes.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kLongestOpening = 4;

}  // namespace

// Goes back from a version of the array to the loop's argument, counting the pushes on the way.
class Indexes::Tracer {
 public:
  Tracer(Indexes& indexes, Op* loop, const Value* argument)
      : indexes_(indexes), loop_(loop), argument_(argument) {
    updates.versions[argument] = 0;
  }

  std::optional<int64_t> trace(const Value* version) {
    if (const auto known = updates.versions.find(version); known != updates.versions.end())
      return known->second;
    const std::optional<int64_t> pushes = version->def ? traceResult(version) : traceArgument(version);
    if (pushes) updates.versions[version] = *pushes;
    return pushes;
  }

  Updates updates;

 private:
  // An inner loop may store, but not push.
  std::optional<int64_t> traceArgument(const Value* version) {
    const auto inner = indexes_.loops_.find(version);
    if (inner == indexes_.loops_.end() || inner->second == loop_) return std::nullopt;
    const size_t position = positionOf(inner->second->regions[0].arguments, version);
    const std::optional<int64_t> pushes = trace(inner->second->operands[position]);
    const Op* next = nextOf(*inner->second);
    if (!pushes || !next) return pushes;
    updates.versions[version] = *pushes;
    return trace(next->operands[position]) == pushes ? pushes : std::nullopt;
  }

  std::optional<int64_t> traceResult(const Value* version) {
    Op* def = version->def;
    if (def->regions.empty()) {
      const bool stores = def->code == Code::Store || def->code == Code::Take;
      if (version != def->result() || (!stores && def->code != Code::Push)) return std::nullopt;
      if (stores) updates.stores.push_back(def);
      const std::optional<int64_t> before = trace(def->operands[0]);
      return before ? std::optional(*before + (stores ? 0 : 1)) : std::nullopt;
    }
    const size_t position = positionOf(def->results, version);
    Ops exits = exitsTo(def);
    if (const Opening opening = indexes_.asOpening(def, *loop_); opening.branch && !updates.opening.branch) {
      if (std::ranges::all_of(exitsTo(def, def->regions[opening.arm]),
                              [&](const Op* exit) { return exit->operands[position] == argument_; })) {
        updates.opening = opening;
        exits = exitsTo(def, def->regions[1 - opening.arm]);
      }
    }
    std::optional<int64_t> pushes;
    for (const Op* exit : exits) {
      const std::optional<int64_t> here = trace(exit->operands[position]);
      if (!here || here != pushes.value_or(*here)) return std::nullopt;
      pushes = here;
    }
    return pushes;
  }

  Indexes& indexes_;
  Op* loop_;
  const Value* argument_;
};

bool isOnlyRead(const Op& loop, const Updates& updates, const std::function<bool(const Op&)>& accepts) {
  const auto isVersion = [&](const Value* value) { return updates.versions.contains(value); };
  const auto isFine = [&](const Op& op, size_t operand, const Op& owner) {
    if (op.code == Code::Load || op.code == Code::Length) return accepts(op);
    if (op.code == Code::Loop || op.code == Code::Next)
      return isVersion((op.code == Code::Loop ? op : owner).regions[0].arguments[operand]);
    if (op.target) return op.target == &loop || isVersion(op.target->results[operand]);
    return operand == 0 && !op.results.empty() && isVersion(op.result());
  };
  const auto check = [&](const auto& self, const Op& owner) -> bool {
    for (const Region& region : owner.regions) {
      for (const Op* op : region.ops) {
        for (size_t i = 0; i < op->operands.size(); ++i)
          if (isVersion(op->operands[i]) && !isFine(*op, i, owner)) return false;
        if (!self(self, *op)) return false;
      }
    }
    return true;
  };
  return check(check, loop);
}

Opening Indexes::asOpening(Op* branch, const Op& loop) {
  const std::optional<CountedLoop> range = asRange(loop);
  const Op* test = branch->code == Code::If ? branch->operands[0]->def : nullptr;
  if (!range || !test || test->code < Code::Eq || test->code > Code::Le ||
      test->operands[0]->type->kind != TypeInfo::Int || std::ranges::count(loop.regions[0].ops, branch) == 0)
    return {};
  Value* counter = loop.regions[0].arguments[range->counter];
  const Affine difference = of(test->operands[0]) - of(test->operands[1]);
  const int64_t slope = coefficient(difference, counter);
  const std::optional<int64_t> first = at(difference, counter, of(range->from)).asConstant();
  if (!first || std::abs(slope) != 1) return {};
  if (test->code <= Code::Ne)
    return *first == 0 ? Opening{branch, test->code == Code::Eq ? 0U : 1U, 1} : Opening{};
  const auto holds = [&](int64_t iteration) {
    return *first + slope * iteration < (test->code == Code::Le ? 1 : 0);
  };
  for (int64_t iteration = 1; iteration <= kLongestOpening; ++iteration)
    if (holds(iteration) != holds(0)) return {branch, holds(0) ? 0U : 1U, iteration};
  return {};
}

const std::optional<Updates>& Indexes::updates(Op* loop, size_t argument) {
  const Value* array = loop->regions[0].arguments[argument];
  const auto [entry, isNew] = updates_.try_emplace(array);
  std::optional<Updates>& found = entry->second;
  const Op* next = nextOf(*loop);
  if (!isNew || !next || array->type->kind != TypeInfo::Array) return found;
  Tracer tracer(*this, loop, array);
  const std::optional<int64_t> pushes = tracer.trace(next->operands[argument]);
  if (!pushes) return found;
  tracer.updates.pushes = *pushes;
  const Op* branch = tracer.updates.opening.branch;
  // The opening iterations must push nothing at all.
  if (branch && std::ranges::any_of(branch->results, [&](const Value* result) {
        return tracer.updates.versions.contains(result) && tracer.updates.versions.at(result) != *pushes;
      }))
    return found;
  return found = std::move(tracer.updates);
}

std::optional<Written> Indexes::written(Op* loop, size_t argument) {
  const std::optional<CountedLoop> range = asRange(*loop);
  const std::optional<Updates>& made = updates(loop, argument);
  if (!range || !made) return std::nullopt;
  Value* counter = loop->regions[0].arguments[range->counter];
  std::vector<Affine> places;
  if (made->pushes > 0) {
    const Affine earlier = of(counter) - of(range->from) - made->opening.iterations;
    places.push_back(lengthOf(loop->operands[argument]) + earlier * made->pushes);
  }
  for (const Op* store : made->stores) places.push_back(of(store->operands[1]));
  if (places.empty()) return std::nullopt;

  Written result{places[0], coefficient(places[0], counter), made->pushes <= 1};
  for (const Affine& place : places) {
    const std::optional<int64_t> ahead = (place - result.first).asConstant();
    if (!ahead) return std::nullopt;
    result.single &= *ahead == 0;
    if ((*ahead < 0) == (result.stride > 0)) result.first = place;
  }
  const std::unordered_set<const Value*> inside = definedIn(loop);
  if (result.stride == 0 || std::ranges::any_of(mentionedIn(at(result.first, counter, {})),
                                                [&](const Value* value) { return inside.contains(value); }))
    return std::nullopt;
  return result;
}

}  // namespace shoal::passes
