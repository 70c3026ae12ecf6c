#include "passes/markov/states.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <unordered_set>

#include "ir/clone.h"
#include "passes/markov.h"
#include "passes/markov/dependence.h"
#include "passes/natives.h"
#include "passes/parameters.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

// Symmetric, with a location and a scale as their last fields. A support with an end would not survive
// rounding.
constexpr std::string_view kShiftable[] = {"Cauchy", "Laplace", "Logistic", "Normal", "StudentT"};

bool isShiftable(const Op& draw) {
  if (draw.code != Code::Sample || draw.results.size() != 1) return false;
  const std::string_view family = familyOf(draw.operands[0]);
  if (draw.result()->type->kind == TypeInfo::Real) return std::ranges::count(kShiftable, family) != 0;
  // A user's density, which the last two may wrap, need not be zero outside its support.
  return draw.result()->type->kind == TypeInfo::Int && !family.empty() && family != "Delta" &&
         family != "Mixture" && family != "Truncated";
}

// Writes a later value of a draw's region as offset + slope * draw, in code that can stand before the draw.
class Solver {
 public:
  Solver(Module& module, std::span<Op* const> fromDraw)
      : drawn_(fromDraw.front()->result()), out_(module, code, fromDraw.front()->where) {
    dependent_.insert(drawn_);
    for (Op* op : fromDraw) {
      later_.insert(op);
      const Values used = freeValues({&op, 1});
      if (std::ranges::any_of(used, [&](const Value* value) { return dependent_.contains(value); }))
        dependent_.insert(op->results.begin(), op->results.end());
    }
  }

  struct Line {
    Value* offset;
    Value* slope;
  };

  std::optional<Line> solve(const Value* value) {
    if (value == drawn_) return {{out_.zero(value->type), isReal() ? out_.real(1) : out_.integer(1)}};
    const Op* op = value->def;
    if (!dependent_.contains(value) || value->type != drawn_->type || ++effort_ > kMostEffort) return {};
    const bool scales = isReal() && (op->code == Code::Mul || op->code == Code::Div);
    if (op->code != Code::Add && op->code != Code::Sub && op->code != Code::Neg && !scales) return {};
    const bool onLeft = dependent_.contains(op->operands[0]);
    std::optional<Line> line = solve(op->operands[onLeft ? 0 : 1]);
    Value* other = op->code == Code::Neg ? out_.zero(value->type) : hoist(op->operands[onLeft ? 1 : 0]);
    if (!line || !other || (op->code == Code::Div && !onLeft)) return {};
    path.push_back(op);
    if (scales) {
      if (!isLiteral(other) || !std::isnormal(other->def->real)) return {};  // any other may be zero
      return {{out_.apply(op->code, {line->offset, other}), out_.apply(op->code, {line->slope, other})}};
    }
    if (op->code == Code::Neg || (op->code == Code::Sub && !onLeft))
      line = {negated(line->offset), negated(line->slope)};
    return {{sum(line->offset, op->code == Code::Sub && onLeft ? negated(other) : other), line->slope}};
  }

  Region code;
  std::vector<const Op*> path;  // from the draw to the value
  Values inputs;                // the earlier values that the line uses

 private:
  static constexpr int kMostEffort = 200;

  bool isReal() const { return drawn_->type->kind == TypeInfo::Real; }
  // Ints wrap here. The model's own arithmetic stays, and raises as before.
  Value* sum(Value* left, Value* right) {
    return out_.apply(isReal() ? Code::Add : Code::WrapAdd, {left, right});
  }
  Value* negated(Value* value) {
    return isReal() ? out_.apply(Code::Neg, {value}) : out_.apply(Code::WrapMul, {value, out_.integer(-1)});
  }

  // Computes before the draw a value that does not depend on it, or gives null.
  Value* hoist(Value* value) {
    const Op* op = value->def;
    if (!later_.contains(op)) return inputs.emplace_back(value);
    const bool adds = value->type->kind == TypeInfo::Int && (op->code == Code::Add || op->code == Code::Sub);
    if (dependent_.contains(value) || !(adds || isSpeculatable(*op)) || ++effort_ > kMostEffort)
      return nullptr;
    Op* copy = Cloner(out_.module).clone(*op);
    for (Value*& operand : copy->operands) {
      operand = hoist(operand);
      if (!operand) return nullptr;
    }
    if (adds && op->code == Code::Sub)
      copy->operands[1] = out_.apply(Code::WrapMul, {copy->operands[1], out_.integer(-1)});
    if (adds) copy->code = Code::WrapAdd;
    return code.ops.emplace_back(copy)->result();
  }

  const Value* drawn_;
  Builder out_;
  std::unordered_set<const Op*> later_;
  std::unordered_set<const Value*> dependent_;
  int effort_ = 0;
};

class Shifter {
 public:
  explicit Shifter(Module& module)
      : module_(module),
        effects_(module),
        random_(effects_, Dependence::Draws::Sources),
        ofParameters_(effects_, Dependence::Draws::Given) {
    walk(module.model->body, [&](const Op* op) {
      if (givesParameter(*op))
        for (const Value* leaf : op->results) ofParameters_.set(leaf, Dependence::kWhole);
    });
    random_.follow(module.model->body.ops);
    ofParameters_.follow(module.model->body.ops);
  }

  // Returns whether it has changed anything.
  bool visit(Region& region, bool repeats) {
    bool changed = false;
    for (Op* op : Ops(region.ops)) {
      for (Region& nested : op->regions) changed |= visit(nested, repeats || op->code == Code::Loop);
      if (repeats && isShiftable(*op)) changed |= shift(region, op);
    }
    return changed;
  }

 private:
  // The values that the operations store or hand on.
  static Values keptBy(std::span<Op* const> ops) {
    Values kept;
    for (const Op* op : ops)
      if (op->has(kEnds) || op->code == Code::Store || op->code == Code::Push)
        kept.insert(kept.end(), op->operands.begin(), op->operands.end());
    return kept;
  }

  static size_t usesOf(const Value* value, const Region& region) {
    size_t uses = 0;
    walk(region, [&](const Op* op) { uses += std::ranges::count(op->operands, value); });
    return uses;
  }

  static bool anyDepends(const Dependence& dependence, const Values& values) {
    return std::ranges::any_of(values,
                               [&](const Value* value) { return dependence.of(value) != Dependence::kNone; });
  }

  bool shift(Region& region, Op* draw) {
    const auto place = std::ranges::find(region.ops, draw);
    const std::span<Op* const> rest(place, region.ops.end());
    for (Value* kept : keptBy(rest)) {
      Solver solver(module_, rest);
      const std::optional<Solver::Line> line = solver.solve(kept);
      if (!line || !anyDepends(random_, solver.inputs) || anyDepends(ofParameters_, solver.inputs)) continue;
      // Rounding may lose a real draw in its sum, so nothing else may use it.
      const bool isReal = kept->type->kind == TypeInfo::Real;
      const auto isShared = [&](const Op* op) {
        return op->result() != kept && usesOf(op->result(), region) > 1;
      };
      if (isReal && (isShared(draw) || std::ranges::any_of(solver.path, isShared))) continue;

      Builder out(module_, solver.code, draw->where);
      Value* state = isReal ? drawReal(out, *draw, *line) : drawInt(out, *draw, *line);
      random_.set(state, Dependence::kWhole);
      region.ops.insert(region.ops.erase(place), solver.code.ops.begin(), solver.code.ops.end());
      substitute(region, {{kept, state}});
      return true;
    }
    return false;
  }

  static Value* sample(Builder& out, const Op& draw, Value* distribution) {
    Op* op = out.add(Code::Sample, {distribution}, typesOf(draw.results));
    op->text = draw.text;
    return op->result();
  }

  // The scale is at least a few roundings of the location. Under that, a density would say nothing of which
  // real is drawn, and would grow without bound as the scale shrank.
  static Value* drawReal(Builder& out, const Op& draw, Solver::Line line) {
    constexpr double kFinest = 0x1p-48;
    const Op& make = *draw.operands[0]->def;
    Values fields = make.operands;
    Value*& location = fields[fields.size() - 2];
    location = out.apply(Code::Add, {line.offset, out.apply(Code::Mul, {line.slope, location})});
    Value* size = out.apply(Code::Min, {out.apply(Code::Abs, {location}), out.real(DBL_MAX)});
    Value* least = out.apply(Code::Max, {out.apply(Code::Mul, {size, out.real(kFinest)}), out.real(DBL_MIN)});
    Value* scale = out.apply(Code::Abs, {out.apply(Code::Mul, {line.slope, fields.back()})});
    fields.back() = out.apply(Code::Max, {scale, least});
    takeResults(out.real(0)->def, draw.results);  // for the old sum, which nothing will use
    return sample(out, draw, out.value(Code::Make, fields, make.result()->type, make.integer));
  }

  // The slope is 1 or -1.
  static Value* unshifted(Builder& out, Value* state, Value* offset, Value* slope) {
    Value* gap = out.apply(Code::WrapAdd, {state, out.apply(Code::WrapMul, {offset, out.integer(-1)})});
    return out.apply(Code::WrapMul, {gap, slope});
  }

  Value* drawInt(Builder& out, const Op& draw, Solver::Line line) {
    Value* inner = draw.operands[0];
    Value* state =
        sample(out, draw, out.value(Code::Make, {inner, line.offset, line.slope}, shifted(inner->type)));
    takeResults(unshifted(out, state, line.offset, line.slope)->def, draw.results);
    return state;
  }

  // The distribution of offset + slope * draw.
  Type shifted(Type inner) {
    TypeInfo*& sum = shifted_[inner];
    if (sum) return sum;
    const Type integer = module_.intType();
    Function* sampler = module_.addFunction("Shifted.sample", {inner, integer, integer}, {integer});
    Values given = sampler->parameters();
    Builder draws(module_, sampler->body);
    Value* step = draws.apply(Code::WrapMul, {given[2], draws.value(Code::Sample, {given[0]}, integer)});
    draws.add(Code::Return, {draws.apply(Code::WrapAdd, {given[1], step})});

    Function* density =
        module_.addFunction("Shifted.logdraw", {inner, integer, integer, integer}, {module_.realType()});
    given = density->parameters();
    Builder scores(module_, density->body);
    scores.add(Code::Return,
               {invokeReal(scores, "logdraw", {given[0], unshifted(scores, given[3], given[1], given[2])})});
    sum = module_.addSum("Shifted");
    sum->cases.push_back({"Shifted", {inner, integer, integer}, {{"sample", sampler}, {"logdraw", density}}});
    return sum;
  }

  Module& module_;
  const Effects effects_;
  Dependence random_;
  Dependence ofParameters_;  // with all the other draws given
  std::unordered_map<Type, TypeInfo*> shifted_;
};

// How many values a proof has to match, which is the most if there is none.
size_t matchedIn(const Module& module) {
  const std::vector<MarkovLoop> loops = findMarkovLoops(module);
  size_t matched = 0;
  for (const MarkovLoop& loop : loops) matched += loop.matched.size();
  return loops.empty() ? SIZE_MAX : matched;
}

}  // namespace

// Where the sum is only a tally, a draw of it would tie each step to the past for nothing.
void drawStates(Module& module) {
  const size_t matched = matchedIn(module);
  if (matched == 0) return;
  Function* original = module.model;
  module.model = Cloner(module).clone(*original);
  if (!Shifter(module).visit(module.model->body, false) || matchedIn(module) >= matched)
    module.model = original;
  removeUnreachable(module);
}

}  // namespace shoal::passes
