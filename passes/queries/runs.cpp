#include "passes/queries/runs.h"

#include <algorithm>
#include <cmath>

#include "ir/clone.h"
#include "passes/loops/threading.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kMostOps = 1500;

using Rest = std::span<Op* const>;
// What follows each construct that has been opened: it is emitted anew at each exit to that construct.
using Sequels = std::unordered_map<const Op*, Rest>;

bool chooses(Op* op) {
  return contains(op, [](const Op* nested) { return nested->code == Code::Choose; });
}

bool mustOpen(Op* op) { return !op->regions.empty() && (chooses(op) || !escapesOf(op).empty()); }

// Counts the operations that would be emitted, up to just past the limit.
void measure(Rest ops, Sequels& sequels, size_t& size) {
  for (; size <= kMostOps; ops = ops.subspan(1)) {
    Op* op = ops.front();
    if (mustOpen(op)) {
      if (op->code == Code::Loop) size += kMostOps + 1;
      sequels[op] = ops.subspan(1);
      for (const Region& region : op->regions) measure(region.ops, sequels, size);
      return;
    }
    walk(op, [&](const Op*) { ++size; });
    if (op->code == Code::Exit) return measure(sequels.at(op->target), sequels, size);
    if (op->has(kEnds)) return;
  }
}

class RunEmitter {
 public:
  RunEmitter(Module& module, double mostRuns, const RunVisitor& visit)
      : copies(module), mostRuns_(mostRuns), visit_(visit) {}

  // One alternative, from its choice on. `runs` is the product of the numbers of alternatives so far.
  Values alternative(Builder& out, Rest ops, Value* logWeight, Value* runs, const Values& state) {
    Op* block = out.block(typesOf(state));
    Builder inside = out.inside(block);
    emit(inside, ops, logWeight, {block, runs, state});
    return block->results;
  }

  Cloner copies;

 private:
  struct Alternative {
    Op* block;
    Value* runs;
    Values state;

    Values withFirst(Value* first) const {
      Values changed = state;
      changed[0] = first;
      return changed;
    }
    Values afterEnding(Builder& out, Value* logWeight) const {
      return withFirst(
          out.apply(Code::Select, {out.apply(Code::Lt, {logWeight, out.real(0)}), state[0], out.real(NAN)}));
    }
  };

  static Value* isFinite(Builder& out, Value* x) {
    return out.apply(Code::Lt, {out.apply(Code::Abs, {x}), out.real(INFINITY)});
  }

  void emit(Builder& out, Rest ops, Value* logWeight, const Alternative& current) {
    for (; !out.ended(); ops = ops.subspan(1)) {
      Op* op = ops.front();
      out.where = op->where;
      if (op->code == Code::Return) {
        out.exit(current.block, visit_(out, copies[op->operands[0]], logWeight, current.state));
      } else if (op->code == Code::Choose) {
        choose(out, ops, logWeight, current);
      } else if (op->code == Code::Weigh) {
        weigh(out, ops, logWeight, current);
      } else if (op->code == Code::Exit) {
        copies.map(op->target->results, copies[op->operands]);
        emit(out, sequels_.at(op->target), logWeight, current);
      } else if (mustOpen(op)) {
        sequels_[op] = ops.subspan(1);
        if (op->code == Code::If)
          out.when(copies[op->operands[0]],
                   [&](Builder& arm) { emit(arm, op->regions[0].ops, logWeight, current); });
        emit(out, op->regions.back().ops, logWeight, current);
      } else {
        logWeight = copy(out, op, logWeight, current);
      }
    }
  }

  void choose(Builder& out, Rest ops, Value* logWeight, const Alternative& current) {
    Value* count = copies[ops.front()->operands[0]];
    Value* runs = out.apply(Code::Mul, {current.runs, out.apply(Code::ToReal, {count})});
    out.when(out.apply(Code::Lt, {out.real(mostRuns_), runs}),
             [&](Builder& arm) { arm.exit(current.block, current.withFirst(arm.real(NAN))); });
    out.exit(current.block,
             out.countTo(count, current.state, [&](Builder& body, Value* i, const Values& state) {
               copies.map(ops.front()->result(), i);
               return alternative(body, ops.subspan(1), logWeight, runs, state);
             }));
  }

  // A branch around the rest, unlike an exit, leaves what came before under uniform control.
  void weigh(Builder& out, Rest ops, Value* logWeight, const Alternative& current) {
    Value* sum = out.apply(Code::Add, {logWeight, copies[ops.front()->operands[0]]});
    Op* branch = out.branch(isFinite(out, sum), typesOf(current.state));
    Builder alive = out.inside(branch);
    emit(alive, ops.subspan(1), sum, {branch, current.runs, current.state});
    Builder ended = out.inside(branch, 1);
    ended.exit(branch, current.afterEnding(ended, sum));
    out.exit(current.block, branch->results);
  }

  // Gives the log weight after it.
  Value* copy(Builder& out, const Op* op, Value* logWeight, const Alternative& current) {
    Region region{{}, {copies.clone(*op)}};
    const auto weighs = [](const Op* nested) { return nested->code == Code::Weigh; };
    const auto add = [&](Builder& at, const Op* nested, Values& weight) {
      if (!weighs(nested)) return true;
      Value* sum = weight[0] = at.apply(Code::Add, {weight[0], nested->operands[0]});
      at.when(at.apply(Code::Not, {isFinite(at, sum)}),
              [&](Builder& arm) { arm.exit(current.block, current.afterEnding(arm, sum)); });
      return false;
    };
    logWeight = threadVariables(out.module, region, {logWeight}, weighs, add)[0];
    out.region().ops.insert(out.region().ops.end(), region.ops.begin(), region.ops.end());
    return logWeight;
  }

  double mostRuns_;
  const RunVisitor& visit_;
  Sequels sequels_;
};

}  // namespace

bool hasPlainRuns(const Function& body, const Effects& effects) {
  constexpr uint32_t kHarmless = kMath | kRaises | kReads | kAllocates | kGlobal;
  bool plain = !body.recursive;
  walk(body.body, [&](const Op* op) {
    if (!op->regions.empty() || op->code == Code::Choose || op->code == Code::Weigh) return;
    plain &= op->code != Code::Enumerating && (effects.of(*op) & ~kHarmless) == 0;
  });
  Sequels sequels;
  size_t size = 0;
  if (plain) measure(body.body.ops, sequels, size);
  return plain && size <= kMostOps;
}

Values emitRuns(Builder& out, const Function& body, const Values& captures, const Values& state,
                double mostRuns, const RunVisitor& visit) {
  RunEmitter emitter(out.module, mostRuns, visit);
  emitter.copies.map(body.parameters(), captures);
  Value* logWeight = out.real(0);
  return emitter.alternative(out, body.body.ops, logWeight, out.real(1), state);
}

}  // namespace shoal::passes
