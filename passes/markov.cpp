#include "passes/markov.h"

#include <algorithm>
#include <optional>

#include "passes/markov/dependence.h"

namespace shoal::passes {

using namespace ir;

namespace {

// The value of a comparison of a loop's counter with its start, or with a constant, after the first step.
std::optional<bool> afterFirstStep(const Op& op, const Value* counter, const Value* from) {
  if (op.code < Code::Eq || op.code > Code::Le) return std::nullopt;
  const bool counterIsLeft = op.operands[0] == counter;
  if (!counterIsLeft && op.operands[1] != counter) return std::nullopt;
  const Value* other = op.operands[counterIsLeft ? 1 : 0];
  const std::optional<int64_t> start = constantOf(from), bound = constantOf(other);
  const bool below = other == from || (start && bound && *bound <= *start);
  const bool notAbove = below || (start && bound && *bound - 1 == *start);
  if (op.code == Code::Eq || op.code == Code::Ne)
    return below ? std::optional(op.code == Code::Ne) : std::nullopt;
  const bool needsStrict = counterIsLeft == (op.code == Code::Le);
  return (needsStrict ? below : notAbove) ? std::optional(!counterIsLeft) : std::nullopt;
}

Dependence::Conditions conditionsAfterFirstStep(const Op& loop) {
  Dependence::Conditions conditions;
  if (const std::optional<CountedLoop> counted = asCounted(loop))
    walk(loop.regions[0], [&](const Op* op) {
      if (const std::optional<bool> truth =
              afterFirstStep(*op, loop.regions[0].arguments[counted->counter], counted->from))
        conditions[op->result()] = *truth;
    });
  return conditions;
}

class Prover {
 public:
  explicit Prover(const Module& module) : effects_(module), random_(effects_, Dependence::Draws::Sources) {
    random_.follow(module.model->body.ops);
  }

  // Whether all that draws and weighs over and over in the region is in Markov loops.
  bool search(const Region& region, const Op* owner) {
    bool proved = true;
    places_.push_back({&region, owner});
    for (size_t i = 0; i < region.ops.size(); ++i) {
      Op* op = region.ops[i];
      places_.back().index = i;
      if ((effects_.of(*op) & (kDraws | kWeighs)) != (kDraws | kWeighs)) continue;
      const bool isMarkov = op->code == Code::Loop && prove(op);
      const size_t known = loops.size();
      bool inside = !op->regions.empty() && !random_.steers(op);
      if (inside)
        for (const Region& nested : op->regions) inside &= search(nested, op);
      proved &= isMarkov || (inside && (op->code != Code::Loop || loops.size() > known));
    }
    places_.pop_back();
    return proved;
  }

  std::vector<MarkovLoop> loops;

 private:
  struct Place {
    const Region* region;
    const Op* owner;
    size_t index = 0;  // of the operation that is or holds the loop in question
  };

  bool prove(Op* loop) {
    const auto hidesDraws = [&](const Op* op) {
      return op->regions.empty() && op->code != Code::Sample && effects_.of(*op) & kDraws;
    };
    if (random_.steers(loop) || !nextOf(*loop) || contains(loop, hidesDraws)) return false;
    Dependence::Conditions assumed;
    if (!forgets(loop, assumed)) {
      assumed = conditionsAfterFirstStep(*loop);
      if (assumed.empty() || !forgets(loop, assumed)) return false;
    }
    loops.push_back({loop, std::move(assumed), unreadStores(*loop)});
    return true;
  }

  // Marks what has been drawn, or computed from draws, when a step of the loop begins.
  void markPast(Dependence& past, const Op& loop) const {
    const auto mark = [&](const Values& values) {
      for (const Value* value : values) past.set(value, random_.of(value));
    };
    for (const Place& place : places_) {
      mark(place.region->arguments);
      for (const Op* op : std::span(place.region->ops).first(place.index)) mark(op->results);
    }
    mark(loop.regions[0].arguments);
  }

  // Gives the loop's arguments the dependence that its step passes on, and follows the steps after that.
  static void repeat(Dependence& future, const Dependence& step, const Op& loop) {
    const Op* next = nextOf(loop);
    if (!next) return;
    std::vector<Dependence::Level> passed;
    for (const Value* operand : next->operands) passed.push_back(step.of(operand));
    for (size_t i = 0; i < passed.size(); ++i) future.set(loop.regions[0].arguments[i], passed[i]);
    future.followSteps(loop);
  }

  bool forgets(const Op* loop, const Dependence::Conditions& assumed) const {
    Dependence step(effects_, Dependence::Draws::Given, &assumed);
    markPast(step, *loop);
    step.follow(loop->regions[0].ops);
    if (step.steersDraws()) return false;

    Dependence future(effects_, Dependence::Draws::Given);
    markPast(future, *loop);
    repeat(future, step, *loop);
    for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
      future.follow(std::span(place->region->ops).subspan(place->index + 1));
      if (place->owner && place->owner->code == Code::Loop) repeat(future, future, *place->owner);
    }
    return !future.reachesDensity();
  }

  std::unordered_set<const Op*> unreadStores(const Op& loop) const {
    std::unordered_set<Type> read;
    walk(loop.regions[0], [&](const Op* op) {
      if (op->code == Code::Length || op->code == Code::Loop || op->has(kEnds)) return;
      const bool writes = op->code == Code::Store || op->code == Code::Push;
      for (const Value* operand : std::span(op->operands).subspan(writes ? 1 : 0))
        if (random_.of(operand) != Dependence::kNone) read.insert(operand->type);
    });
    std::unordered_set<const Op*> stores;
    walk(loop.regions[0], [&](const Op* op) {
      if (op->code == Code::Store && random_.of(op->result()) != Dependence::kNone &&
          !read.contains(op->result()->type))
        stores.insert(op);
    });
    return stores;
  }

  const Effects effects_;
  Dependence random_;
  std::vector<Place> places_;
};

}  // namespace

void exposeDraws(Module& module) {
  const Effects effects(module);
  for (Function* function : module.functions)
    if (function->where && function->hint == Function::Hint::None && effects.of(function) & kDraws)
      function->hint = Function::Hint::Inline;
}

std::vector<MarkovLoop> findMarkovLoops(const Module& module) {
  // A memory carries the past where the proof does not look.
  const auto usesMemory = [](const Function* function) {
    return std::ranges::any_of(function->body.ops, [](Op* op) {
      return contains(op, [](const Op* nested) { return nested->code == Code::SetVariable; });
    });
  };
  if (std::ranges::any_of(module.functions, usesMemory)) return {};
  Prover prover(module);
  if (!prover.search(module.model->body, nullptr)) return {};
  return std::move(prover.loops);
}

}  // namespace shoal::passes
