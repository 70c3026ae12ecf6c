// Unary and binary operators.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

struct Arithmetic {
  std::string_view symbol;
  ir::Code code;
  const char* onArrays;  // the library's function
};

constexpr Arithmetic kArithmetic[] = {
    {"+", ir::Code::Add, "_add"},    {"-", ir::Code::Sub, "_sub"},  {"*", ir::Code::Mul, "_mul"},
    {"/", ir::Code::Div, "_div"},    {"%", ir::Code::Mod, nullptr}, {"^", ir::Code::Pow, nullptr},
    {"@", ir::Code::Mul, "_matmul"},
};

}  // namespace

Node* Body::inapplicable(std::string_view symbol, const Nodes& operands) {
  std::string types;
  std::string hint;
  for (const Node* operand : operands) {
    const Type type = operand->type;
    if (type->faulty()) return faulty();
    types += (types.empty() ? "" : " and ") + nameOf(type);
    if (type == types_.string && symbol == "+") hint = suggestConversion(types_.real, type);
    if (type->kind == TypeInfo::Array) hint = "apply it to each element, as in [... for x in xs]";
    if (hint.empty()) hint = suggestConversion(type, types_.real);
  }
  if (symbol == "@") hint = "'@' multiplies vectors and matrices, and '*' scales them";
  return fail(where_, format("'{}' cannot be applied to {}", symbol, types), hint);
}

Node* Body::unary(Syntax syntax) {
  if (syntax.text == "!") return negate(expect(syntax[0], types_.boolean, "the operand of '!'"));
  if (syntax[0].kind == ast::Kind::Int || syntax[0].kind == ast::Kind::Real) return number(syntax[0], true);
  Node* operand = value(syntax[0]);
  if (operand->type->isNumber()) return op(Code::Neg, operand->type, {operand});
  Node* negated = operand->type->kind == TypeInfo::Array
                      ? tryCall(program_.lookup("_neg", {kMaxFiles}), {operand})
                      : nullptr;
  return negated != nullptr ? negated : inapplicable("-", {operand});
}

Node* Body::binary(Syntax syntax) {
  const std::string& symbol = syntax.text;
  if (symbol == "??") return orElse(syntax);
  if (symbol == "&&" || symbol == "||") {
    const std::string_view subject = symbol == "&&" ? "an operand of '&&'" : "an operand of '||'";
    Node* left = expect(syntax[0], types_.boolean, subject);
    Node* right = expect(syntax[1], types_.boolean, subject);
    return symbol == "&&" ? choose(left, right, boolean(false)) : choose(left, boolean(true), right);
  }
  Node* left = expression(syntax[0]);
  Node* right = expression(syntax[1]);
  if (symbol == "==") return equality(left, right);
  if (symbol == "!=") return negate(equality(left, right));
  if (symbol.front() == '<' || symbol.front() == '>') return compare(symbol, settle(left), settle(right));
  return calculate(symbol, settle(left), settle(right));
}

Node* Body::calculate(std::string_view symbol, Node* left, Node* right) {
  const Arithmetic& chosen = *std::ranges::find(kArithmetic, symbol, &Arithmetic::symbol);
  if (left->type->isNumber() && right->type->isNumber() && symbol != "@") {
    const Type type = symbol == "/" || symbol == "^" ? types_.real : types_.join(left->type, right->type);
    return arithmetic(chosen.code, coerce(left, type), coerce(right, type));
  }
  if (symbol == "+" && left->type == types_.string && right->type == types_.string)
    return join(Nodes{left, right});
  if (chosen.onArrays != nullptr &&
      (left->type->kind == TypeInfo::Array || right->type->kind == TypeInfo::Array)) {
    if (Node* node = tryCall(program_.lookup(chosen.onArrays, {kMaxFiles}), {left, right})) return node;
  }
  return inapplicable(symbol, {left, right});
}

Node* Body::compare(std::string_view symbol, Node* left, Node* right) {
  if (left->type == types_.string && right->type == types_.string) {
    return compare(symbol, native("string_compare", types_.integer, {left, right}), integer(0));
  }
  if (!left->type->isNumber() || !right->type->isNumber()) return inapplicable(symbol, {left, right});
  const Type type = types_.join(left->type, right->type);
  const Code code = symbol.size() == 1 ? Code::Lt : Code::Le;
  if (symbol.front() == '<') return test(code, coerce(left, type), coerce(right, type));
  Nodes first;
  Variable* greater = keep(coerce(left, type), first);
  return sequence(first, test(code, coerce(right, type), read(greater)));
}

Node* Body::equality(Node* left, Node* right) {
  const auto isNone = [](const Node* node) { return node->kind == Kind::Zero && node->type->open; };
  if (isNone(left)) std::swap(left, right);
  if (isNone(right) && left->type->kind == TypeInfo::Optional) return negate(field(settle(left), 0));
  size_t culprit = 0;
  const Type common = commonType({left, right}, culprit);
  if (common == nullptr) {
    return fail(where_, format("{} cannot be compared with {}", nameOf(left->type), nameOf(right->type)),
                suggestConversion(left->type, right->type));
  }
  const Type type = types_.closed(common);
  if (const Type opaque = program_.opaquePart(type, false)) {
    return fail(where_, format("values that hold a {} cannot be compared", nameOf(opaque)));
  }
  return equal(coerce(left, type), coerce(right, type));
}

Node* Body::orElse(Syntax syntax) {
  Node* left = expression(syntax[0]);
  Node* right = expression(syntax[1]);
  if (left->type->faulty()) return left;
  if (left->type->kind != TypeInfo::Optional) {
    return fail(startOf(syntax),
                format("the left side of '?\?' must be an optional, but this is {}", nameOf(left->type)));
  }
  if (left->type->open) {
    const Type filled = types_.join(left->type, right->type);
    left = settle(filled != nullptr && fits(left, filled) ? coerce(left, filled) : left);
  }
  Nodes code;
  Variable* optional = keep(left, code);
  Node* present = content(optional);
  size_t culprit = 0;
  const Type type = commonType({present, right}, culprit);
  if (type == nullptr) return require(right, present->type, startOf(syntax[1]), "the right side of '?\?'");
  return sequence(code, choose(isPresent(optional), coerce(present, type), coerce(right, type)));
}

}  // namespace shoal::frontend
