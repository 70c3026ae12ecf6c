#include "passes/parameters.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "ir/effects.h"
#include "ir/structure.h"
#include "passes/natives.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

bool isCandidate(const Op* op) { return op->code == Code::Sample && op->integer > 0; }

// The weight that turns the latest candidate's proposal into its prior, and so is part of that prior.
bool isCorrection(const Op* op) { return op->code == Code::Weigh && !op->text.empty(); }

// The region of the model's own statements, if it has a candidate.
Region* statementsIn(Region& region) {
  if (std::ranges::any_of(region.ops, isCandidate)) return &region;
  for (Op* op : region.ops)
    if (Region* found = op->code == Code::Block ? statementsIn(op->regions[0]) : nullptr) return found;
  return nullptr;
}

// The most that a value depends on.
enum class Source : uint8_t { Moved, Parameters, Draws };

// Returns the operations that the moved parameters need, with the checks on the way, up to the last of them.
// `floors` holds what a candidate's prior depends on, where that is more than its proposal does.
Ops classify(Module& module, const Region& statements, std::unordered_map<const Op*, Source> floors = {}) {
  const Op* candidate = nullptr;
  Source ofCandidate = Source::Moved;
  const Effects effects(module);
  std::unordered_map<const Value*, Source> sources;
  Ops slice;
  size_t needed = 0;
  bool mayHaveReturned = false;
  for (Op* op : statements.ops) {
    Source source = Source::Moved;
    for (const Value* used : freeValues({&op, 1})) source = std::max(source, sources[used]);
    const uint32_t traits = effects.of(*op);
    mayHaveReturned |= op->has(kEnds) || !escapesOf(op).empty();
    if (isCandidate(op)) {
      if (size_t(op->integer) > module.schema.parameters.size()) module.schema.parameters.resize(op->integer);
      if (mayHaveReturned || !continuousSupport(op->operands[0]))
        source = std::max(source, Source::Parameters);
      candidate = op;
      ofCandidate = source = std::max(source, floors[op]);
      Schema::Parameter& parameter = module.schema.parameters[op->integer - 1];
      parameter.fixable = source != Source::Draws;
      parameter.moved = source == Source::Moved;
      if (parameter.moved) needed = slice.size() + 1;
    } else if (isCorrection(op)) {
      if (source > ofCandidate) {
        floors[candidate] = source;
        return classify(module, statements, std::move(floors));
      }
      if (source == Source::Moved) needed = slice.size() + 1;
    } else if (traits & (kDraws | kParticle | kOuter)) {
      source = Source::Draws;
    } else if (traits & (kWeighs | kWrites | kSuspends) || mayHaveReturned) {
      source = std::max(source, Source::Parameters);
    }
    if (source == Source::Moved) slice.push_back(op);
    for (const Value* result : op->results) sources[result] = source;
  }
  slice.resize(needed);
  return slice;
}

Value* isGiven(Builder& code, const Op& draw) {
  return readLeaf(code, "parameter_given", {code.integer(draw.integer - 1)}, code.module.boolType());
}

Values givenValue(Builder& code, const Op& draw) {
  Values leaves;
  for (const Value* result : draw.results)
    leaves.push_back(readLeaf(code, "parameter",
                              {code.integer(draw.integer - 1), code.integer(int64_t(leaves.size()))},
                              result->type));
  return leaves;
}

Values drawAgain(Builder code, const Op& draw) {
  Op* copy = code.add(Code::Sample, draw.operands, typesOf(draw.results));
  copy->text = draw.text;
  return copy->results;
}

void weighUnless(Builder code, Value* given, Op* correction) {
  code.when(code.apply(Code::Not, {given}), [&](Builder& arm) { arm.region().ops.push_back(correction); });
}

// The values are read at the top of the model, where control is uniform.
void bind(Module& module, Region& statements, const Variant& variant) {
  Region top;
  Value* given = nullptr;  // whether the latest candidate is
  for (Op* op : std::exchange(statements.ops, {})) {
    if (isCandidate(op)) given = nullptr;
    if (given && isCorrection(op)) {
      weighUnless({module, statements, op->where}, given, op);
      continue;
    }
    const Schema::Parameter* parameter =
        isCandidate(op) ? &module.schema.parameters[op->integer - 1] : nullptr;
    const bool always = parameter && parameter->moved && variant.binds;
    if (!always && !(parameter && parameter->fixable && variant.fixes)) {
      statements.ops.push_back(op);
      continue;
    }
    Builder early(module, top, op->where);
    Builder code(module, statements, op->where);
    given = isGiven(early, *op);
    const Values value = givenValue(early, *op);
    Op* choice = code.branch(given, {});
    Builder fixed = code.inside(choice, 0);
    // The density of an array checks its shape.
    if (!always && value.size() == 1 && value[0]->type->kind == TypeInfo::Array)
      invokeReal(fixed, "logpdf", {op->operands[0], value[0]});
    fixed.exit(choice, value);
    Builder otherwise = code.inside(choice, 1);
    if (always) {
      callNative(otherwise, "parameter_fault", {});
      otherwise.add(Code::Unreachable);
    } else {
      otherwise.exit(choice, drawAgain(otherwise, *op));
    }
    takeResults(choice, op->results);
  }
  Ops& body = module.model->body.ops;
  body.insert(body.begin(), top.ops.begin(), top.ops.end());
}

// The runtime turns a draw into coordinates, or coordinates into a value; the value is then scored.
Value* place(Builder& code, const Op& draw) {
  const Type type = draw.result()->type;
  Value* index = code.integer(draw.integer - 1);
  Op* start = code.branch(readLeaf(code, "parameter_begin", {}, code.module.boolType()), {type});
  Builder draws = code.inside(start, 0);
  draws.exit(start, drawAgain(draws, draw));
  Builder moves = code.inside(start, 1);
  moves.exit(start, {moves.zero(type)});

  const Support support = continuousSupport(draw.operands[0]).value();
  Value* lower = support.bounded ? invokeReal(code, "lower", {support.bounded}) : code.real(-INFINITY);
  Value* upper = support.bounded ? invokeReal(code, "upper", {support.bounded}) : code.real(INFINITY);
  Value* value =
      readLeaf(code, "parameter_place",
               {index, start->result(), code.integer(int64_t(support.constraint)), lower, upper}, type);
  Value* density = invokeReal(code, "logdraw", {draw.operands[0], value});
  code.add(Code::Weigh, callNative(code, "parameter_score", {density}, {density->type})->results);
  return value;
}

void keepPrior(Module& module, const Ops& slice) {
  Function& model = *module.model;
  model.body.ops.clear();
  model.results.clear();
  model.resultShapes.clear();
  Value* given = nullptr;
  for (Op* op : slice) {
    if (isCorrection(op)) {
      weighUnless({module, model.body, op->where}, given, op);
      continue;
    }
    if (!isCandidate(op)) {
      model.body.ops.push_back(op);
      continue;
    }
    Builder code(module, model.body, op->where);
    Op* choice = code.branch(given = isGiven(code, *op), {});
    Builder fixed = code.inside(choice, 0);
    fixed.exit(choice, givenValue(fixed, *op));
    Builder free = code.inside(choice, 1);
    free.exit(choice, {place(free, *op)});
    takeResults(choice, op->results);
  }
  Builder(module, model.body).add(Code::Return);
}

}  // namespace

bool givesParameter(const Op& op) {
  return isCandidate(&op) || (op.code == Code::Native && op.text.starts_with("parameter_"));
}

void classifyParameters(Module& module) {
  if (const Region* statements = statementsIn(module.model->body)) classify(module, *statements);
}

void bindParameters(Module& module, const Variant& variant) {
  const bool isPrior = variant.form == Variant::Form::Prior;
  Region* statements = variant.binds || variant.fixes || isPrior ? statementsIn(module.model->body) : nullptr;
  if (!statements) return;
  const Ops slice = classify(module, *statements);
  if (isPrior) {
    keepPrior(module, slice);
  } else {
    bind(module, *statements, variant);
  }
}

}  // namespace shoal::passes
