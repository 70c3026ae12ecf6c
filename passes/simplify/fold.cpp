#include "passes/simplify/fold.h"

#include <algorithm>
#include <cmath>

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kMaxSpelledOut = 16;

Value* evaluateInts(Emitter& out, const Op& op, int64_t a, int64_t b) {
  const auto give = [&](int64_t value) { return out.constant(op.result()->type, value); };
  int64_t exact = 0;
  switch (op.code) {
    case Code::Add: return __builtin_add_overflow(a, b, &exact) ? nullptr : give(exact);
    case Code::Sub: return __builtin_sub_overflow(a, b, &exact) ? nullptr : give(exact);
    case Code::Mul: return __builtin_mul_overflow(a, b, &exact) ? nullptr : give(exact);
    case Code::Neg: return a == INT64_MIN ? nullptr : give(-a);
    case Code::FloorDiv: return a < 0 || b <= 0 ? nullptr : give(a / b);
    case Code::Mod: return a < 0 || b <= 0 ? nullptr : give(a % b);
    case Code::Min: return give(std::min(a, b));
    case Code::Max: return give(std::max(a, b));
    case Code::WrapAdd: return give(int64_t(uint64_t(a) + uint64_t(b)));
    case Code::WrapMul: return give(int64_t(uint64_t(a) * uint64_t(b)));
    case Code::ShiftLeft: return give(int64_t(uint64_t(a) << (b & 63)));
    case Code::ShiftRight: return give(int64_t(uint64_t(a) >> (b & 63)));
    case Code::And: return give(a & b);
    case Code::Or: return give(a | b);
    case Code::Xor: return give(a ^ b);
    case Code::Not: return give(a ^ 1);
    case Code::Eq: return out.boolean(a == b);
    case Code::Ne: return out.boolean(a != b);
    case Code::Lt: return out.boolean(a < b);
    case Code::Le: return out.boolean(a <= b);
    case Code::ToReal: return out.real(double(a));
    default: return nullptr;
  }
}

Value* evaluateReals(Emitter& out, const Op& op, double a, double b) {
  switch (op.code) {
    case Code::Add: return out.real(a + b);
    case Code::Sub: return out.real(a - b);
    case Code::Mul: return out.real(a * b);
    case Code::Div: return out.real(a / b);
    case Code::Neg: return out.real(-a);
    case Code::Abs: return out.real(std::abs(a));
    case Code::Min: return std::isunordered(a, b) ? nullptr : out.real(std::min(a, b));
    case Code::Max: return std::isunordered(a, b) ? nullptr : out.real(std::max(a, b));
    case Code::Sqrt: return out.real(std::sqrt(a));
    case Code::Floor: return out.real(std::floor(a));
    case Code::Exp: return out.real(std::exp(a));
    case Code::Log: return out.real(std::log(a));
    case Code::Log1p: return out.real(std::log1p(a));
    case Code::Pow: return out.real(std::pow(a, b));
    case Code::Eq: return out.boolean(a == b);
    case Code::Ne: return out.boolean(a != b);
    case Code::Lt: return out.boolean(a < b);
    case Code::Le: return out.boolean(a <= b);
    default: return nullptr;
  }
}

Value* evaluate(Emitter& out, const Op& op) {
  if (!std::ranges::all_of(op.operands, [](const Value* value) { return definedBy(value, Code::Const); }))
    return nullptr;
  const Op& a = *op.operands.front()->def;
  const Op& b = *op.operands.back()->def;
  return a.result()->type->kind == TypeInfo::Real ? evaluateReals(out, op, a.real, b.real)
                                                  : evaluateInts(out, op, a.integer, b.integer);
}

Value* power(Emitter& out, Value* base, const Value* exponent) {
  const auto times = [&](Value* a, Value* b) { return out.apply(Code::Mul, {a, b}); };
  if (isConstant(exponent, 1)) return base;
  if (isConstant(exponent, 2)) return times(base, base);
  if (isConstant(exponent, 3)) return times(times(base, base), base);
  if (isConstant(exponent, 4)) return times(times(base, base), times(base, base));
  return isConstant(exponent, -1) ? out.apply(Code::Div, {out.real(1), base}) : nullptr;
}

// Only by a power of two, so that floor(x / 49) stays right.
Value* divide(Emitter& out, Value* a, const Value* b) {
  const Op* divisor = definedBy(b, Code::Const);
  int exponent = 0;
  if (!divisor || std::frexp(divisor->real, &exponent) != 0.5 || std::abs(exponent) > 1000) return nullptr;
  return out.apply(Code::Mul, {a, out.real(1 / divisor->real)});
}

Value* select(Emitter& out, Value* condition, Value* yes, Value* no) {
  if (yes == no || isConstant(condition, 1)) return yes;
  if (isConstant(condition, 0)) return no;
  if (const Op* negation = definedBy(condition, Code::Not))
    return out.apply(Code::Select, {negation->operands[0], no, yes});
  if (yes->type->kind != TypeInfo::Bool) return nullptr;
  if (isConstant(yes, 1) || yes == condition) return out.apply(Code::Or, {condition, no});
  if (isConstant(no, 0) || no == condition) return out.apply(Code::And, {condition, yes});
  if (isConstant(yes, 0)) return out.apply(Code::And, {out.apply(Code::Not, {condition}), no});
  return isConstant(no, 1) ? out.apply(Code::Or, {out.apply(Code::Not, {condition}), yes}) : nullptr;
}

// An operation on constants that one condition chooses is a choice between two constants.
Value* evaluateChoice(Emitter& out, const Op& op) {
  Value* condition = nullptr;
  for (const Value* operand : op.operands) {
    if (definedBy(operand, Code::Const)) continue;
    const Op* choice = definedBy(operand, Code::Select);
    if (!choice || (condition && condition != choice->operands[0]) ||
        !definedBy(choice->operands[1], Code::Const) || !definedBy(choice->operands[2], Code::Const))
      return nullptr;
    condition = choice->operands[0];
  }
  if (!condition) return nullptr;
  Values choice{condition};
  for (const size_t side : {1, 2}) {
    Op chosen = op;
    for (Value*& operand : chosen.operands)
      if (operand->def->code == Code::Select) operand = operand->def->operands[side];
    if (!choice.emplace_back(evaluate(out, chosen))) return nullptr;
  }
  return out.apply(Code::Select, choice);
}

Value* foldScalar(Emitter& out, const Op& op) {
  if (op.code == Code::Select) return select(out, op.operands[0], op.operands[1], op.operands[2]);
  if (Value* constant = evaluate(out, op)) return constant;
  if (Value* choice = evaluateChoice(out, op)) return choice;
  Value* a = op.operands.front();
  Value* b = op.operands.back();
  const bool logical = a->type->kind == TypeInfo::Bool;
  switch (op.code) {
    case Code::Add:
    case Code::WrapAdd: return isConstant(b, 0) ? a : isConstant(a, 0) ? b : nullptr;
    case Code::Sub: return isConstant(b, 0) ? a : nullptr;
    case Code::Mul: return isConstant(b, 1) ? a : isConstant(a, 1) ? b : nullptr;
    case Code::Div: return divide(out, a, b);
    case Code::Pow: return power(out, a, b);
    case Code::And:
      return !logical                               ? nullptr
             : isConstant(a, 1) || isConstant(b, 0) ? b
             : isConstant(b, 1) || isConstant(a, 0) ? a
                                                    : nullptr;
    case Code::Or:
      return !logical                               ? nullptr
             : isConstant(a, 0) || isConstant(b, 1) ? b
             : isConstant(b, 0) || isConstant(a, 1) ? a
                                                    : nullptr;
    case Code::Eq: return logical && isConstant(b, 1) ? a : nullptr;
    case Code::Not: return definedBy(a, Code::Not) ? a->def->operands[0] : nullptr;
    case Code::Log:
      if (const Op* root = definedBy(a, Code::Sqrt))
        return out.apply(Code::Mul, {out.real(0.5), out.apply(Code::Log, root->operands)});
      return definedBy(a, Code::Exp) ? a->def->operands[0] : nullptr;
    default: return nullptr;
  }
}

std::optional<Values> foldSpelledOut(Emitter& out, const Op& op) {
  Value* array = op.operands[0];
  const bool isEmpty = array->def->code == Code::Reserve;
  const int64_t length = isEmpty ? 0 : array->def->integer;
  if (op.code == Code::Length) return Values{out.integer(length)};

  const auto width = int64_t(array->type->element.size());
  Values leaves = isEmpty ? Values{} : array->def->operands;
  const auto rebuilt = [&](int64_t count) {
    Op* literal = out.module.newOp(Code::ArrayOf, op.where, leaves, {array->type});
    literal->integer = count;
    return out.emit(literal);
  };
  if (op.code == Code::Push) {
    leaves.insert(leaves.end(), op.operands.begin() + 1, op.operands.end());
    return rebuilt(length + 1);
  }
  const int64_t index = op.code == Code::Pop ? -1 : constantOf(op.operands[1]).value_or(-1);
  if (index < 0 || index >= length) return std::nullopt;
  const auto element = leaves.begin() + index * width;
  if (op.code == Code::Store) {
    std::copy(op.operands.begin() + 2, op.operands.end(), element);
    return rebuilt(length);
  }
  Values results(element, element + width);
  if (op.code == Code::Take) results.insert(results.begin(), array);
  return results;
}

std::optional<Values> foldObject(Emitter& out, const Op& op) {
  const Value* object = op.operands[0];
  if (op.code >= Code::Length && op.code <= Code::Pop && isSpelledOut(object)) return foldSpelledOut(out, op);
  const Op* store = definedBy(object, Code::Store);
  if (op.code == Code::Load && store && store->operands[1] == op.operands[1])
    return Values(store->operands.begin() + 2, store->operands.end());
  const Op* make = definedBy(object, Code::Make);
  if (op.code == Code::Tag && make) return Values{out.integer(make->integer)};
  if (op.code == Code::Fields && make && make->integer == op.integer) return make->operands;
  return std::nullopt;
}

}  // namespace

bool isSpelledOut(const Value* array) {
  return definedBy(array, Code::Reserve) ||
         (definedBy(array, Code::ArrayOf) && array->def->integer <= kMaxSpelledOut);
}

std::optional<Values> fold(Emitter& out, const Op& op) {
  if (op.operands.empty()) return std::nullopt;
  if (op.code == Code::Weigh && isConstant(op.operands[0], 0)) return Values{};
  if (!info(op.code).signature) return foldObject(out, op);
  Value* scalar = op.results.empty() ? nullptr : foldScalar(out, op);
  return scalar ? std::optional(Values{scalar}) : std::nullopt;
}

}  // namespace shoal::passes
