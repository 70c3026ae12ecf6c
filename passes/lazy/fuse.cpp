#include "passes/lazy/fuse.h"

#include <utility>

#include "ir/clone.h"
#include "passes/lazy/interleave.h"
#include "passes/lazy/quiet.h"
#include "passes/lazy/schedule.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kFurthestConsumer = 4000;  // in operations, its own and the producer's included
constexpr size_t kMostDemands = 8;          // each is a copy of the producer's body
constexpr int64_t kFewElements = 16;        // are better drawn at once, in columns, than particle by particle

constexpr std::string_view kReplay = "replay";  // marks the `if` that repeats a loop for its error

struct Context {
  Module& module;
  Hazards& hazards;
  Indexes& indexes;
  bool sparesConjugates;
};

// One producer's way down its region.
class Fusion {
 public:
  Fusion(const Context& context, Producer producer)
      : context_(context), producer_(std::move(producer)), sunk_(context.hazards.of(producer_.loop)) {}

  // Takes the operations after the producer in turn. Returns how many of them `result` replaces, with the
  // producer itself, or 0.
  size_t run(std::span<Op* const> later) {
    size_t size = sizeOf(producer_.loop->regions[0]);
    for (size_t i = 0; i < later.size() && size < kFurthestConsumer; ++i) {
      Op* op = later[i];
      walk(op, [&](const Op*) { ++size; });
      const uint32_t own = hazardsOf(op);
      Demands demands(producer_, context_.indexes, context_.hazards, op);
      const Values inputs = freeValues({&op, 1});
      const auto late =
          std::ranges::find_if(inputs, [&](const Value* value) { return waiting_.contains(value->def); });
      const bool isConsumer =
          own & kJudges && op->text != kReplay && std::ranges::any_of(demands.list, &Demand::depth);
      if (isConsumer && size < kFurthestConsumer) {
        if (const Op* use = demands.otherUse       ? demands.otherUse
                            : late != inputs.end() ? (*late)->def
                                                   : nullptr) {
          refuse(format("line {} needs the finished array", use->where.line));
        } else if (fuse(op, demands)) {
          return i + 1;
        }
      }
      const bool depends = isConsumer || demands.otherUse || !demands.list.empty() || late != inputs.end();
      const bool follows = depends || mustFollow(own) & sunk_ || (strandsCheck_ && own & kGuarded);
      if (own & kBarrier || (follows && context_.hazards.of(op) & kBarrier)) {
        if (i + 1 < later.size())
          refuse(format("nothing moves past the track or exit on line {}", op->where.line));
        break;
      }
      if (!follows) {
        ahead_.ops.push_back(op);
        continue;
      }
      strandsCheck_ |= !depends && own & kChecks;
      sunk_ |= own;
      waiting_.insert(op);
      postponed_.push_back(op);
    }
    if (!reason_.empty())
      noteEach(context_.module, producer_.loop, Code::Sample, "not postponed: " + reason_);
    return 0;
  }

  Ops result;
  Op* joined = nullptr;  // the loop that is now both, if it is a plain one

 private:
  bool refuse(std::string reason) {
    if (reason_.empty()) reason_ = std::move(reason);
    return false;
  }

  // A track sees the same weights whether or not a draw has been made, so only an observation stops at it.
  uint32_t hazardsOf(Op* op) const {
    const bool passes = !(sunk_ & (kJudges | kPrints)) && !op->has(kEnds) && escapesOf(op).empty();
    return context_.hazards.of(op) & ~(passes ? kBarrier : 0U);
  }

  // Whether each turn of the consumer takes one element of every row, so that its first would draw them all.
  bool crossesRows(Op* consumer, const Demands& demands) const {
    const std::optional<CountedLoop> range = asRange(*consumer);
    const auto drawsRow = [&](Op* op) {
      return op != producer_.loop && op->code == Code::Loop && context_.hazards.of(op) & kRandom;
    };
    if (!range || !contains(producer_.loop, drawsRow)) return false;
    Indexes& indexes = context_.indexes;
    Value* counter = consumer->regions[0].arguments[range->counter];
    return std::ranges::any_of(demands.list, [&](const Demand& demand) {
      return demand.order == Demand::Forward && indexes.coefficient(demand.distance, counter) == 0 &&
             contains(consumer, [&](const Op* op) {
               return op->code == Code::Load && op->operands[0]->def == demand.load &&
                      indexes.coefficient(indexes.of(op->operands[1]), counter) != 0;
             });
    });
  }

  bool isConjugate(Op* consumer) const {
    const auto isPrior = [](const Op* op) {
      return isFamily(*op, {"Normal", "MvNormal", "Beta", "Gamma", "Dirichlet"});
    };
    const auto isChild = [](const Op* op) {
      return op->code == Code::Observe &&
             isFamily(*op, {"Normal", "MvNormal", "Bernoulli", "Binomial", "Geometric", "Poisson",
                            "Exponential", "Categorical", "Multinomial"});
    };
    return contains(producer_.loop, isPrior) && contains(consumer, isChild);
  }

  bool suitsFirstRead(Op* consumer, const Demands& demands) const {
    if (context_.hazards.of(producer_.loop) & (kJudges | kStateful | kResamples) ||
        !producer_.isIndependent())
      return false;
    return !demands.any(Demand::Random) ||
           (context_.indexes.trips(producer_.range).asConstant().value_or(INT64_MAX) > kFewElements &&
            !(context_.sparesConjugates && isConjugate(consumer)));
  }

  // A copy that goes through its range from the end, if its iterations have nothing to do with each other.
  Op* reversed(Op* consumer) {
    const std::optional<CountedLoop> range = asRange(*consumer);
    const uint32_t own = context_.hazards.of(consumer);
    if (!range || consumer->operands.size() != 1 || !consumer->results.empty() ||
        exitsTo(consumer).size() != 1 || own & (kStateful | kEndless | kBarrier) ||
        (own & kKills && own & kAsserts))
      return nullptr;
    Cloner copies(context_.module);
    Op* loop = copies.shell(*consumer);
    Value* counter = loop->regions[0].arguments[0];
    Builder body(context_.module, loop->regions[0], loop->where);
    Indexes& indexes = context_.indexes;
    for (const Op* op : consumer->regions[0].ops) {
      if (op->code == Code::Next) break;
      body.region().ops.push_back(copies.clone(*op));
      if (op != range->test) continue;
      const Affine mirrored = indexes.of(range->from) + indexes.of(range->bound) - 1 - indexes.of(counter);
      copies.map(consumer->regions[0].arguments[0], indexes.emit(body, mirrored));
    }
    body.add(Code::Next, {body.apply(Code::WrapAdd, {counter, body.integer(1)})});
    learn(loop);
    return loop;
  }

  void learn(Op* op) const {
    context_.indexes.learn(op);
    context_.hazards.learn({&op, 1});
  }

  bool fuse(Op* original, Demands demands) {
    const uint32_t line = original->where.line;
    const uint32_t own = hazardsOf(original);
    // The checks of later iterations are the one thing that an observation may overtake.
    const uint32_t obstacles =
        mustFollow(own & ~kUnsafe) & sunk_ & ~(own & kEndless || sunk_ & kAsserts ? 0U : kChecks);
    if (own & kBarrier) return refuse(format("the loop on line {} tracks, or may leave early", line));
    if (obstacles || (strandsCheck_ && own & kRandom))
      return refuse(format(
          "the loop on line {} cannot move ahead of an assert, a print or an observation before it", line));

    if (context_.sparesConjugates && isConjugate(original) &&
        std::ranges::all_of(demands.list, &Demand::scans))
      return refuse(format("each turn of the loop on line {} reads all the elements", line));
    if (crossesRows(original, demands))
      return refuse(format("the loop on line {} reads across the rows", line));

    const bool ordered = std::ranges::all_of(
        demands.list, [](const Demand& demand) { return demand.order == Demand::Forward; });
    const bool onFirstRead = !ordered && suitsFirstRead(original, demands);
    Op* consumer = original;
    if (!onFirstRead) {
      if (demands.any(Demand::Backward) && !demands.any(Demand::Forward)) {
        consumer = reversed(original);
        if (!consumer)
          return refuse(
              format("the loop on line {} must go through the elements in the opposite order", line));
        demands = Demands(producer_, context_.indexes, context_.hazards, consumer);
      }
      for (const Demand& demand : demands.list) {
        const bool early = (demand.distance - context_.indexes.of(producer_.range.from) * demand.stride)
                               .asConstant()
                               .value_or(INT64_MAX) < kFewElements;
        if (demand.order == Demand::Backward || demand.order == Demand::Random ||
            (demand.order == Demand::Fixed && !early))
          return refuse(format("line {} reads the elements out of order", demand.load->where.line));
      }
    }

    Op* quiet = nullptr;
    if (own & kUnsafe && (sunk_ & kKills || (consumer != original && own & kKills))) {
      const std::optional<QuietLoop> made =
          quieten(context_.module, context_.hazards, context_.indexes, consumer);
      if (!made)
        return refuse(
            format("the loop on line {} might raise for a particle that an observation rules out", line));
      if ((quiet = made->loop)) {
        quiet->operands.push_back(Builder(context_.module, ahead_).boolean(false));
        learn(consumer = quiet);
        demands = Demands(producer_, context_.indexes, context_.hazards, consumer);
      }
    }
    if (!onFirstRead) demands.merge();
    if (demands.list.size() > kMostDemands)
      return refuse(format("the loop on line {} reads too many elements at once", line));
    Value* failed = quiet ? quiet->results.back() : nullptr;
    interleave(consumer, demands, onFirstRead, line);
    if (quiet) replay(original, quiet, failed);
    result = std::move(ahead_.ops);
    for (Op* op : result) learn(op);
    return true;
  }

  void interleave(Op* consumer, const Demands& demands, bool onFirstRead, uint32_t line) {
    Module& module = context_.module;
    noteEach(module, producer_.loop, Code::Sample,
             format("postponed: drawn when the loop on line {} {}", line,
                    onFirstRead ? "first reads it" : "needs it"));
    module.notes.push_back({producer_.loop->where, format("fused with the loop on line {}", line)});
    for (Op* op : postponed_)
      for (const Code code : {Code::Weigh, Code::Observe})
        noteEach(module, op, code, format("postponed: observed after the loop on line {}", line));

    ahead_.ops.push_back(consumer);
    const Interleaving interleaving{module, context_.indexes, producer_, demands, ahead_};
    if (onFirstRead) {
      interleaving.onFirstRead();
    } else if (interleaving.inStep()) {
      joined = consumer;
    } else {
      interleaving.onDemand();
    }
    ahead_.ops.insert(ahead_.ops.end(), postponed_.begin(), postponed_.end());
  }

  void replay(Op* original, Op* quiet, Value* failed) {
    for (size_t i = 0; i < original->results.size(); ++i) {
      std::swap(original->results[i], quiet->results[i]);
      original->results[i]->def = original;
      quiet->results[i]->def = quiet;
    }
    Builder(context_.module, ahead_, original->where).when(failed, [&](Builder& arm) {
      arm.region().ops.push_back(original);
    });
    ahead_.ops.back()->text = kReplay;
  }

  const Context& context_;
  Producer producer_;
  uint32_t sunk_;              // the hazards of the producer and of what is postponed
  bool strandsCheck_ = false;  // a check that later code may rely on is among the latter
  Region ahead_;
  Ops postponed_;
  std::unordered_set<const Op*> waiting_;
  std::string reason_;
};

}  // namespace

bool fuseLoops(Module& module, Hazards& hazards, Indexes& indexes, Region& region, bool sparesConjugates) {
  const Context context{module, hazards, indexes, sparesConjugates};
  std::unordered_set<const Value*> observed;  // by a later construct
  const auto noteReads = [&](Op* op) {
    if (!op->regions.empty() && hazards.of(op) & kJudges)
      for (const Value* value : freeValues({&op, 1})) observed.insert(value);
  };
  const auto isWorthMoving = [&](Op* op) {
    const auto readsDraws = [&](const Op* nested) {
      return nested->code == Code::Load && hazards.isDrawn(nested->operands[0]);
    };
    return op->code == Code::Loop && !(hazards.of(op) & kBarrier) &&
           std::ranges::any_of(op->results, [&](const Value* result) { return observed.contains(result); }) &&
           (hazards.of(op) & kRandom || contains(op, readsDraws));
  };

  // From the end, so that a consumer has taken in the loops nearer to it.
  bool changed = false;
  Ops pending = region.ops;  // a copy, since the analysis may look at a loop around the region
  Ops finished;              // in reverse
  while (!pending.empty()) {
    Op* op = pending.back();
    pending.pop_back();
    std::optional<Producer> producer = isWorthMoving(op) ? Producer::from(indexes, op) : std::nullopt;
    if (producer) {
      Fusion fusion(context, *std::move(producer));
      const Ops later(finished.rbegin(),
                      finished.rbegin() + ptrdiff_t(std::min(finished.size(), kFurthestConsumer)));
      if (const size_t replaced = fusion.run(later)) {
        changed = true;
        finished.resize(finished.size() - replaced);
        // A loop that is both may have another observer, and what it has passed gets another turn with it.
        while (!fusion.result.empty() && fusion.result.back() != fusion.joined) {
          noteReads(finished.emplace_back(fusion.result.back()));
          fusion.result.pop_back();
        }
        pending.insert(pending.end(), fusion.result.begin(), fusion.result.end());
        continue;
      }
    }
    noteReads(finished.emplace_back(op));
  }
  region.ops.assign(finished.rbegin(), finished.rend());
  return changed;
}

}  // namespace shoal::passes
