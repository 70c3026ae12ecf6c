#include "passes/lazy/split.h"

#include <cmath>
#include <utility>

#include "passes/loops/indexes.h"
#include "passes/loops/threading.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr ptrdiff_t kFurthestLoop = 200;      // operations before the observation
constexpr std::string_view kSplit = "split";  // marks a loop that observes its own conjunction

// Whether `next` can be true only if `flag` is.
bool implies(const Value* next, const Value* flag) {
  Op* def = next->def;
  if (next == flag || constantOf(next) == 0) return true;
  if (def && def->code == Code::And) return def->operands[0] == flag || def->operands[1] == flag;
  if (!def || def->code != Code::If) return false;
  const Ops exits = def->operands[0] == flag ? exitsTo(def, def->regions[1]) : exitsTo(def);
  return std::ranges::all_of(
      exits, [&](const Op* exit) { return implies(exit->operands[positionOf(def->results, next)], flag); });
}

size_t usesIn(const Region& region, const Value* value) {
  size_t uses = 0;
  walk(region, [&](const Op* op) { uses += size_t(std::ranges::count(op->operands, value)); });
  return uses;
}

class Splitter {
 public:
  Splitter(Module& module, Hazards& hazards, Region& region)
      : module_(module), hazards_(hazards), region_(region) {}

  bool run() {
    bool changed = false;
    for (Op* op : region_.ops) {
      const bool whole = op->code == Code::Observe && isFamily(*op, {"Iid"});
      changed |= whole || (op->code == Code::Weigh && op->integer == 0 && splitWeight(*op));
      whole ? splitIid(op) : done_.ops.push_back(op);
    }
    region_.ops = std::move(done_.ops);
    return changed;
  }

 private:
  void splitIid(Op* observe) {
    const size_t first = done_.ops.size();
    Builder out(module_, done_, observe->where);
    const Values& fields = observe->operands[0]->def->operands;
    Value* values = observe->operands[1];
    Value* length = out.value(Code::Length, {values}, module_.intType());
    // The density is asked only for its complaint about the length.
    out.when(out.apply(Code::Ne, {length, fields[1]}), [&](Builder& arm) {
      arm.add(Code::Invoke, observe->operands, {module_.realType()})->text = "logpdf";
    });
    emitRange(out, out.integer(0), length, {}, [&](Builder& body, Value* index, const Values&) {
      Values operands = body.add(Code::Load, {values, index}, values->type->element)->results;
      operands.insert(operands.begin(), fields[0]);
      body.add(Code::Observe, operands);
      return Values{};
    });
    hazards_.learn(std::span(done_.ops).subspan(first));
  }

  // Whether weight can move up into the loop, and might find draws to come between there.
  bool canRiseInto(Op* loop) {
    if (!loop || !asRange(*loop) || loop->text == kSplit || exitsTo(loop).size() != 1) return false;
    const auto readsDraws = [&](const Op* op) {
      return op->code == Code::Load && hazards_.isDrawn(op->operands[0]);
    };
    const uint32_t own = hazards_.of(loop);
    if (own & (kAsserts | (mustFollow(kJudges | kKills) & ~kChecks)) ||
        !(own & kRandom || contains(loop, readsDraws)))
      return false;
    return canRiseTo(loop);
  }

  bool canRiseTo(const Op* op) {
    for (auto at = done_.ops.rbegin(); at != done_.ops.rend() && at - done_.ops.rbegin() < kFurthestLoop;
         ++at) {
      if (*at == op) return true;
      if (hazards_.of(*at) & mustFollow(kJudges | kKills)) break;
    }
    return false;
  }

  // Where a loop would leave early with `verdict` false, as a comparison of arrays does, observes that it
  // goes on.
  bool splitSearch(const Value* verdict, Location where) {
    Op* search = verdict->def;
    if (!search || search->regions.empty() || hazards_.of(search) & kBarrier || !canRiseTo(search))
      return false;
    const size_t position = positionOf(search->results, verdict);
    const auto fails = [&](const Op* op) {
      return op->target == search && constantOf(op->operands[position]) == 0;
    };
    if (std::ranges::all_of(exitsTo(search), fails)) return false;
    bool changed = false;
    walk(search, [&](Op* loop) {
      const std::optional<CountedLoop> range = asRange(*loop);
      if (!range) return;
      Region& body = loop->regions[0];
      for (Op* op : std::exchange(body.ops, {})) {
        const auto failsIn = [&](size_t arm) {
          const Op* other = op->regions[1 - arm].ops[0];
          return fails(op->regions[arm].ops[0]) && other->target == op && other->operands.empty();
        };
        if (op->code != Code::If || !hazards_.isDrawn(op->operands[0]) || op == range->test ||
            !(failsIn(0) || failsIn(1))) {
          body.ops.push_back(op);
          continue;
        }
        Builder out(module_, body, where);
        observeTruth(out, op->operands[0], failsIn(1));
        changed = true;
      }
    });
    if (changed) noteSplit(search, where);
    return changed;
  }

  void noteSplit(Op* op, Location where) {
    hazards_.learn({&op, 1});
    module_.notes.push_back({where, "split: each element is observed by itself"});
  }

  bool splitWeight(const Op& weigh) {
    const Op* choice = definedBy(weigh.operands[0], Code::Select);
    const bool isCondition =
        choice && isConstant(choice->operands[1], 0) && isConstant(choice->operands[2], -INFINITY);
    const Value* result = isCondition ? choice->operands[0] : weigh.operands[0];
    if (isCondition && splitSearch(result, weigh.where)) return true;
    Op* loop = result->def;
    if (!canRiseInto(loop)) return false;
    Region& body = loop->regions[0];
    const size_t argument =
        positionOf(body.arguments, exitsTo(loop)[0]->operands[positionOf(loop->results, result)]);
    if (argument == body.arguments.size()) return false;
    Value* total = body.arguments[argument];
    Op* next = nextOf(*loop);
    Value* grown = next->operands[argument];
    const Op* sum = definedBy(grown, Code::Add);
    // A term may be NaN only where it counts, so nothing else may have ruled the particle out.
    const bool addsUp = !isCondition && sum && std::ranges::count(sum->operands, total) == 1 &&
                        usesIn(body, total) == 2 && usesIn(body, grown) == 1 &&
                        usesIn(region_, result) == 1 && !weighedSince(loop);
    if (isCondition ? !implies(grown, total) : !addsUp) return false;

    body.ops.pop_back();
    Builder out(module_, body, weigh.where);
    if (isCondition) {
      observeTruth(out, grown, true);
      loop->text = kSplit;
    } else {
      out.add(Code::Weigh, {sum->operands[sum->operands[0] == total ? 1 : 0]});
      next->operands[argument] = total;
    }
    body.ops.push_back(next);
    noteSplit(loop, weigh.where);
    return true;
  }

  bool weighedSince(Op* loop) {
    const auto start = std::ranges::find(done_.ops.rbegin(), done_.ops.rend(), loop).base() - 1;
    return std::any_of(start, done_.ops.end(), [&](Op* op) { return hazards_.of(op) & kKills; });
  }

  Module& module_;
  Hazards& hazards_;
  Region& region_;
  Region done_;
};

}  // namespace

bool splitObservations(Module& module, Hazards& hazards, Region& region) {
  return Splitter(module, hazards, region).run();
}

}  // namespace shoal::passes
