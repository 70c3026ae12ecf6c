#include "passes/markov.h"

#include <algorithm>
#include <optional>

#include "passes/markov/dependence.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int kHighestOrder = 12;
constexpr size_t kMostRehearsed = 3000;  // operations, in more steps than one
constexpr int kMostSkipped = 12;
constexpr size_t kMostMatched = 32;

// The value of a comparison of a loop's counter with its start, or with a constant, after so many steps.
std::optional<bool> afterSteps(const Op& op, const Value* counter, const Value* from, uint64_t steps) {
  if (op.code < Code::Eq || op.code > Code::Le) return std::nullopt;
  const bool counterIsLeft = op.operands[0] == counter;
  if (!counterIsLeft && op.operands[1] != counter) return std::nullopt;
  const Value* other = op.operands[counterIsLeft ? 1 : 0];
  const std::optional<int64_t> start = constantOf(from), bound = constantOf(other);
  if (other != from && !(start && bound)) return std::nullopt;
  const uint64_t ahead = other == from || *bound <= *start ? 0 : uint64_t(*bound) - uint64_t(*start);
  if (op.code == Code::Eq || op.code == Code::Ne)
    return ahead < steps ? std::optional(op.code == Code::Ne) : std::nullopt;
  const bool needsStrict = counterIsLeft == (op.code == Code::Le);
  return (needsStrict ? ahead < steps : ahead <= steps) ? std::optional(!counterIsLeft) : std::nullopt;
}

Dependence::Conditions conditionsAfter(const Op& loop, int steps) {
  Dependence::Conditions conditions;
  if (const std::optional<CountedLoop> counted = steps > 0 ? asCounted(loop) : std::nullopt)
    walk(loop.regions[0], [&](const Op* op) {
      const std::optional<bool> truth =
          afterSteps(*op, loop.regions[0].arguments[counted->counter], counted->from, steps);
      if (truth && op->result() != counted->test->operands[0]) conditions[op->result()] = *truth;
    });
  return conditions;
}

class Prover {
 public:
  explicit Prover(const Module& module)
      : effects_(module),
        random_(effects_, Dependence::Draws::Sources),
        latent_(effects_, Dependence::Draws::SourcesButParameters) {
    random_.follow(module.model->body.ops);
    latent_.follow(module.model->body.ops);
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
    MarkovLoop markov{loop};
    if (!findOrder(markov)) {
      markov.matched = matchable(*loop);
      if (markov.matched.empty() || markov.matched.size() > kMostMatched || !findOrder(markov)) return false;
      // The fewer are matched, the more ancestors there are to choose from.
      for (size_t i = markov.matched.size(); i-- > 0;) {
        MarkovLoop fewer = markov;
        fewer.matched.erase(fewer.matched.begin() + ptrdiff_t(i));
        if (findOrder(fewer)) markov = std::move(fewer);
      }
    }
    markov.unreadStores = unreadStores(*loop);
    loops.push_back(std::move(markov));
    return true;
  }

  // The ints and bools that the loop carries, and what comes from parameters, which have steps of their own.
  // Any other value that the loop leaves alone could hardly ever change if it had to be matched.
  Values matchable(const Op& loop) const {
    Values found;
    const auto offer = [&](Value* value) {
      if (!value->type->isReference() && random_.of(value) != Dependence::kNone &&
          std::ranges::count(found, value) == 0)
        found.push_back(value);
    };
    for (const Place& place : places_)
      for (Value* used : freeValues(std::span(place.region->ops).subspan(place.index)))
        if (latent_.of(used) == Dependence::kNone) offer(used);
    for (Value* carried : loop.regions[0].arguments)
      if (carried->type->kind != TypeInfo::Real) offer(carried);
    return found;
  }

  bool findOrder(MarkovLoop& markov) const {
    for (int skipped = 0; skipped <= kMostSkipped; ++skipped) {
      Dependence::Conditions assumed = conditionsAfter(*markov.loop, skipped);
      if (skipped > 0 && assumed.size() == markov.assumed.size()) continue;
      markov.skipped = skipped;
      markov.assumed = std::move(assumed);
      if (const std::optional<int> order = stepsToForget(markov)) {
        markov.order = *order;
        return true;
      }
    }
    return false;
  }

  using Levels = std::vector<Dependence::Level>;

  static Levels levelsOf(const Dependence& dependence, const Values& values) {
    Levels levels;
    for (const Value* value : values) levels.push_back(dependence.of(value));
    return levels;
  }

  // Marks what has been drawn, or computed from draws, when a step of the loop begins, unless it is matched.
  void markPast(Dependence& past, const MarkovLoop& markov) const {
    const auto mark = [&](const Values& values) {
      for (const Value* value : values) past.set(value, random_.of(value));
    };
    for (const Place& place : places_) {
      mark(place.region->arguments);
      for (const Op* op : std::span(place.region->ops).first(place.index)) mark(op->results);
    }
    mark(markov.loop->regions[0].arguments);
    for (const Value* value : markov.matched) past.set(value, Dependence::kNone);
  }

  static void pass(Dependence& dependence, const Op& loop, const Levels& passed) {
    for (size_t i = 0; i < passed.size(); ++i) dependence.set(loop.regions[0].arguments[i], passed[i]);
  }

  std::optional<int> stepsToForget(const MarkovLoop& markov) const {
    const Op& loop = *markov.loop;
    Levels passed;
    for (int steps = 1; steps <= kHighestOrder; ++steps) {
      Dependence step(effects_, Dependence::Draws::Given, &markov.assumed);
      markPast(step, markov);
      pass(step, loop, passed);
      const Levels before = levelsOf(step, loop.regions[0].arguments);
      if (steps == 1 && !markov.matched.empty() && isForgotten(markov, before)) return 0;
      step.follow(loop.regions[0].ops);
      if (step.steersDraws()) break;
      passed = levelsOf(step, nextOf(loop)->operands);
      if (isForgotten(markov, passed)) return steps;
      if (passed == before || (steps + 1) * sizeOf(loop.regions[0]) > kMostRehearsed) break;
    }
    return std::nullopt;
  }

  // Whether nothing from here on is drawn or weighed by the past, if the loop's arguments depend on it so.
  bool isForgotten(const MarkovLoop& markov, const Levels& passed) const {
    Dependence future(effects_, Dependence::Draws::Given);
    markPast(future, markov);
    pass(future, *markov.loop, passed);
    future.followSteps(*markov.loop);
    for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
      future.follow(std::span(place->region->ops).subspan(place->index + 1));
      const Op* next = place->owner && place->owner->code == Code::Loop ? nextOf(*place->owner) : nullptr;
      if (!next) continue;
      pass(future, *place->owner, levelsOf(future, next->operands));
      future.followSteps(*place->owner);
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
  Dependence latent_;  // on draws that are no parameters
  std::vector<Place> places_;
};

}  // namespace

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
