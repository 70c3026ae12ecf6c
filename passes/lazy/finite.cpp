#include "passes/lazy/finite.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ir/clone.h"
#include "passes/loops/threading.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kMostValues = 16;
constexpr size_t kLargestSlice = 400;  // in operations
constexpr size_t kFurthestUse = 200;

bool weighs(const Op* op) { return op->code == Code::Weigh || op->code == Code::Observe; }

// NaN and +inf come through, for the `weigh` to raise.
Value* logAddExp(Builder& out, Value* a, Value* b) {
  Value* high = out.apply(Code::Max, {a, b});
  Value* gap = out.apply(Code::Sub, {out.apply(Code::Min, {a, b}), high});
  Value* sum = out.apply(Code::Add, {high, out.apply(Code::Log1p, {out.apply(Code::Exp, {gap})})});
  return out.apply(Code::Select,
                   {out.apply(Code::Lt, {out.apply(Code::Abs, {high}), out.real(INFINITY)}), sum, high});
}

// A draw, and the operations of the region from the one that holds it to the observation.
struct Slice {
  const Op* draw;
  Ops ops;

  // The log weight that the slice adds when the draw gives `value`, with that value's mass.
  Value* weigh(Builder& out, Value* value) const {
    Op* block = out.block({out.module.realType()});
    Builder inside = out.inside(block);
    Cloner copies(out.module);
    for (const Op* op : ops) inside.region().ops.push_back(copies.clone(*op));
    // A particle that skips a draw in a branch counts half for each of its two values.
    const double skipped = ops[0] == draw ? 0 : std::numbers::ln2;
    const auto changes = [](const Op* op) { return weighs(op) || op->code == Code::Sample; };
    const auto accumulate = [&](Builder& here, Op* op, Values& total) {
      if (!changes(op)) return true;
      Value* weight = op->operands[0];
      if (op->code == Code::Sample) {
        takeResults(here.add(Code::Select, {here.boolean(true), value, value}), op->results);
        op->operands.push_back(value);
        total[0] = here.apply(Code::Add, {total[0], here.real(skipped)});
      }
      if (op->code != Code::Weigh) {
        Op* density = here.add(Code::Invoke, op->operands, {here.module.realType()});
        density->text = "logpdf";
        weight = density->result();
      }
      total[0] = here.apply(Code::Add, {total[0], weight});
      // Nothing more is evaluated for a value that is ruled out.
      Value* finite = here.apply(Code::Lt, {here.apply(Code::Abs, total), here.real(INFINITY)});
      here.when(here.apply(Code::Not, {finite}), [&](Builder& arm) { arm.exit(block, total); });
      return false;
    };
    Region start;
    Value* initial = Builder(out.module, start).real(-skipped);
    inside.exit(block, threadVariables(out.module, inside.region(), {initial}, changes, accumulate));
    inside.region().ops.insert(inside.region().ops.begin(), initial->def);
    return block->result();
  }

  void sumFlags(Builder& out) const {
    Value* no = weigh(out, out.boolean(false));
    out.add(Code::Weigh, {logAddExp(out, no, weigh(out, out.boolean(true)))});
  }

  // The draw stays for a range that turns out to be long.
  void sumCounts(Builder& out) const {
    const Values& fields = draw->operands[0]->def->operands;
    const bool bounded = isFamily(*draw, {"DiscreteUniform"});
    Value* low = bounded ? fields[0] : out.integer(0);
    Value* others = fields[0];
    if (bounded)
      others = out.apply(Code::WrapAdd, {fields[1], out.apply(Code::WrapMul, {low, out.integer(-1)})});
    if (isFamily(*draw, {"Categorical"}))
      others = out.apply(Code::WrapAdd, {out.value(Code::Length, {fields[0]}, low->type), out.integer(-1)});
    Op* guard = out.branch(out.apply(Code::And, {out.apply(Code::Le, {out.integer(0), others}),
                                                 out.apply(Code::Lt, {others, out.integer(kMostValues)})}),
                           {});
    Builder few = out.inside(guard);
    Value* count = few.apply(Code::WrapAdd, {others, few.integer(1)});
    const Op* loop = emitRange(
        few, few.integer(0), count, {few.real(-INFINITY)},
        [&](Builder& body, Value* index, const Values& total) {
          return Values{logAddExp(body, total[0], weigh(body, body.apply(Code::WrapAdd, {low, index})))};
        });
    few.add(Code::Weigh, {loop->result()});
    few.exit(guard);
    guard->regions[1].ops = ops;
    out.inside(guard, 1).exit(guard);
  }
};

class Summer {
 public:
  Summer(Module& module, Hazards& hazards, const Region& region, bool sparesConjugates)
      : module_(module), hazards_(hazards), sparesConjugates_(sparesConjugates) {
    for (Op* op : region.ops) {
      places_.push_back({op});
      noteUses(places_.size() - 1);
    }
  }

  // Later draws go first, and what they become may be an earlier one's observation.
  bool run(Region& region) {
    bool changed = false;
    for (size_t place = places_.size(); place-- > 0;)
      if (const Op* draw = onlyDraw(places_[place][0])) changed |= sum(draw, place);
    region.ops.clear();
    for (const Ops& ops : places_) region.ops.insert(region.ops.end(), ops.begin(), ops.end());
    return changed;
  }

  static bool isFinite(const Op* op) {
    return op->code == Code::Sample &&
           isFamily(*op, {"Bernoulli", "BernoulliLogit", "Categorical", "DiscreteUniform", "Binomial"});
  }

 private:
  void noteUses(size_t place) {
    for (const Value* value : freeValues(places_[place]))
      lastUses_[value] = std::max(lastUses_[value], place);
  }

  const Op* onlyDraw(Op* top) {
    Ops draws;
    bool loops = false;
    walk(top, [&](Op* op) {
      loops |= op->code == Code::Loop;
      if (op->regions.empty() && hazards_.of(op) & kRandom) draws.push_back(op);
    });
    if (loops || draws.size() != 1 || !isFinite(draws[0])) return nullptr;
    const Op* draw = draws[0];
    const Type type = draw->operands[0]->type;
    const bool fits = (draw == top || draw->result()->type->kind == TypeInfo::Bool) &&
                      type->cases[draw->operands[0]->def->integer].methods.contains("logpdf");
    return fits && !(sparesConjugates_ && hazards_.isDrawn(draw->operands[0])) ? draw : nullptr;
  }

  bool sum(const Op* draw, size_t first) {
    Slice slice{draw, {}};
    std::unordered_set<const Op*> members;
    uint32_t hazards = 0;
    size_t last = first;
    size_t size = 0;
    for (size_t place = first; place <= last; ++place) {
      if (last - first > kFurthestUse || size > kLargestSlice) return false;
      for (Op* op : places_[place]) {
        const uint32_t own = hazards_.of(op);
        const auto isMember = [&](const Value* value) { return members.contains(value->def); };
        if (place != first && std::ranges::none_of(freeValues({&op, 1}), isMember)) {
          if (mustFollow(own) & hazards) return false;
          continue;
        }
        if (hazards & kJudges || own & (kBarrier | kStateful | kResamples) ||
            (place != first && own & kRandom) ||
            contains(op, [&](Op* nested) { return ++size, isObstacle(nested); }))
          return false;
        hazards |= own;
        members.insert(op);
        slice.ops.push_back(op);
        for (const Value* result : op->results) last = std::max(last, lastUses_[result]);
      }
    }
    if (!(hazards & kJudges)) return false;

    Region replacement;
    Builder out(module_, replacement, slice.ops.back()->where);
    draw->result()->type->kind == TypeInfo::Bool ? slice.sumFlags(out) : slice.sumCounts(out);
    module_.notes.push_back(
        {draw->where, format("summed out: it becomes part of the weight on line {}", out.where.line)});
    for (size_t place = first; place <= last; ++place)
      std::erase_if(places_[place], [&](const Op* op) { return members.contains(op); });
    places_[last].insert(places_[last].end(), replacement.ops.begin(), replacement.ops.end());
    hazards_.learn(replacement.ops);
    noteUses(last);
    return true;
  }

  bool isObstacle(Op* op) {
    if (op->code == Code::Observe) return sparesConjugates_;
    if (op->code == Code::Weigh) return op->integer != 0;
    return op->regions.empty() && hazards_.of(op) & kJudges;
  }

  Module& module_;
  Hazards& hazards_;
  bool sparesConjugates_;
  std::vector<Ops> places_;  // what stands in the place of each operation
  std::unordered_map<const Value*, size_t> lastUses_;
};

}  // namespace

bool sumFiniteDraws(Module& module, Hazards& hazards, Region& region, bool sparesConjugates) {
  return std::ranges::any_of(region.ops, [](Op* op) { return contains(op, Summer::isFinite); }) &&
         Summer(module, hazards, region, sparesConjugates).run(region);
}

}  // namespace shoal::passes
