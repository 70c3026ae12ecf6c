// Declarations and control flow.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

bool matchesType(Type pattern, Type type) {
  return pattern->kind == TypeInfo::Hole ||
         (sameShape(pattern, type) && std::ranges::equal(pattern->parts, type->parts, matchesType));
}

}  // namespace

Node* Body::block(Syntax syntax) {
  const Scope scope(*this);
  const ast::Node* outer = std::exchange(currentBlock_, &syntax);
  Nodes code;
  for (const ast::Node* each : syntax.children) {
    // What follows a chosen `if T is ... { return }` need not hold for this instance.
    if (code.emplace_back(statement(*each))->stops && inLibrary(syntax.where)) break;
  }
  currentBlock_ = outer;
  return statements(code);
}

Node* Body::statement(Syntax syntax) {
  const Nested nested(program_.depth);
  program_.enter(syntax.where);
  const At at(*this, syntax.where);
  switch (syntax.kind) {
    case ast::Kind::Block: return block(syntax);
    case ast::Kind::Let:
    case ast::Kind::Var: return declaration(syntax);
    case ast::Kind::Assign: return assignment(syntax);
    case ast::Kind::Observe: return observation(syntax);
    case ast::Kind::Factor:
      return op(Code::Weigh, types_.unit, {expect(syntax[0], types_.real, "a log weight")});
    case ast::Kind::Resample: return op(Code::Checkpoint, types_.unit, {}, 1);
    case ast::Kind::Track: return track(syntax);
    case ast::Kind::Assert: return assertion(syntax);
    case ast::Kind::Passert: return passert(syntax);
    case ast::Kind::If: return branch(syntax);
    case ast::Kind::While: return whileLoop(syntax);
    case ast::Kind::Match: return matchStatement(syntax);
    case ast::Kind::Break:
    case ast::Kind::Continue: return jump(syntax);
    case ast::Kind::Return: return returnStatement(syntax);
    case ast::Kind::For: {
      const Scope scope(*this);
      Iteration iteration = iterate(syntax[0], syntax[1]);
      frames_.back().loops.push_back(false);
      iteration.before.push_back(iteration.loop(block(syntax[2])));
      frames_.back().loops.pop_back();
      return statements(iteration.before);
    }
    default: break;
  }
  Node* result = value(syntax[0]);
  if (syntax[0].kind != ast::Kind::Call && !result->type->isUnit() && !result->type->faulty()) {
    const bool last = currentBlock_->children.back() == &syntax;
    fail(syntax.where, "this value is not used",
         syntax[0].text == "==" ? "write 'observe' before a condition, or = to assign"
         : last                 ? "a result needs 'return'"
                                : "");
    result->stops = last;  // the missing `return` is the same fault
  }
  return statements({result});
}

Node* Body::declaration(Syntax syntax) {
  const std::string name = syntax[0].kind == ast::Kind::Name ? syntax[0].text : "";
  const std::string subject = name.empty() ? "the value" : format("'{}'", name);
  const Type declared = syntax.children[1] != nullptr ? resolve(syntax[1]) : nullptr;
  const bool isParameter =
      syntax.kind == ast::Kind::Let && currentBlock_ == modelBlock_ && !name.empty() && name != "_";
  Node* given = syntax[2].kind == ast::Kind::Draw ? draw(syntax[2], name, isParameter)
                                                  : expression(syntax[2], declared);
  if (given->code == Code::Sample) given->text = name;
  if (declared != nullptr) {
    given = require(given, declared, startOf(syntax[2]), subject);
    if (given->type != declared) given = make(Kind::Zero, declared);
  } else if (given->type->open && name != "_") {
    given = fail(syntax[0].where, format("cannot tell the type of {} from {}", subject, nameOf(given->type)),
                 format("write it out, as in {} {}: {} = ...", syntax.kind == ast::Kind::Let ? "let" : "var",
                        name.empty() ? "x" : name, nameOf(types_.closed(given->type))));
  }
  Nodes code;
  unpack(syntax[0], settle(given), syntax.kind == ast::Kind::Let ? Role::Let : Role::Var, code);
  return statements(code);
}

bool Body::typeTest(Syntax test) {
  const Type type = resolve({ast::Kind::NamedType, test[0].where, test[0].text});
  if (test[1].text == "_Comparable") return program_.opaquePart(type, false) == nullptr;
  return matchesType(resolve(test[1]), type);
}

Node* Body::branch(Syntax syntax) {
  const auto otherwise = [&] { return syntax.children[2] != nullptr ? statement(syntax[2]) : nothing(); };
  Syntax condition = syntax[0];
  if (condition.kind == ast::Kind::Is && inLibrary(condition.where))
    return typeTest(condition) ? block(syntax[1]) : otherwise();
  Nodes code;
  Node* holds = nullptr;
  Node* then = nullptr;
  if (condition.kind == ast::Kind::Unwrap) {
    Node* tested = value(condition[1]);
    if (tested->type->kind != TypeInfo::Optional && !tested->type->faulty()) {
      tested = fail(startOf(condition[1]),
                    format("'if let' unwraps an optional, but this is {}", nameOf(tested->type)),
                    tested->type->kind == TypeInfo::Sum ? "tell the cases apart with 'match'" : "");
    }
    Variable* optional = keep(tested, code);
    const Scope scope(*this);
    Nodes inside;
    unpack(condition[0], content(optional), Role::Let, inside);
    holds = isPresent(optional);
    then = sequence(inside, block(syntax[1]));
  } else {
    holds = condition.kind == ast::Kind::Is
                ? fail(condition.where, "only the library can test a type with 'is'",
                       "values are compared with ==")
                : expect(condition, types_.boolean, "a condition");
    then = block(syntax[1]);
  }
  code.push_back(choose(holds, then, otherwise()));
  return statements(code);
}

Node* Body::whileLoop(Syntax syntax) {
  Node* condition = expect(syntax[0], types_.boolean, "a condition");
  frames_.back().loops.push_back(false);
  Node* loop = make(Kind::While, types_.unit, {condition, block(syntax[1])});
  loop->stops = condition->kind == Kind::Constant && condition->integer != 0 && !frames_.back().loops.back();
  frames_.back().loops.pop_back();
  return loop;
}

Node* Body::jump(Syntax syntax) {
  const bool breaks = syntax.kind == ast::Kind::Break;
  std::vector<bool>& loops = frames_.back().loops;
  if (loops.empty()) return fail(where_, format("'{}' is not inside a loop", breaks ? "break" : "continue"));
  if (breaks) loops.back() = true;
  Node* node = make(breaks ? Kind::Break : Kind::Continue, types_.unit);
  node->stops = true;
  return node;
}

Node* Body::returnStatement(Syntax syntax) {
  const Type result = frames_.back().function->result;
  Node* given = syntax.children[0] != nullptr ? expression(syntax[0], result) : nothing();
  if (result == nullptr) {
    Node* exit = returns(given);
    return frames_.back().returns.emplace_back(exit);
  }
  if (fits(given, result)) return returns(coerce(given, result));
  if (syntax.children[0] == nullptr)
    return returns(fail(where_, format("this 'return' needs a value of type {}", nameOf(result))));
  if (result->isUnit()) {
    return returns(fail(startOf(syntax[0]), "this function is declared to return nothing",
                        format("add '-> {}' after its parameters", nameOf(given->type))));
  }
  return returns(require(given, result, startOf(syntax[0]), "the result"));
}

// Declares the variables of `target`.
Body::Iteration Body::iterate(Syntax target, Syntax source) {
  Nodes before;
  Nodes inside;
  Variable* counter = program_.addVariable({types_.integer});
  const bool isRange = source.kind == ast::Kind::Range;
  const bool inclusive = isRange && source.text == "..=";
  Variable* low =
      keep(isRange ? expect(source[0], types_.integer, "the start of a range") : integer(0), before);
  Variable* high = nullptr;
  Node* room = nullptr;
  if (isRange) {
    high = keep(expect(source[1], types_.integer, "the end of a range"), before);
    unpack(target, read(counter), Role::Loop, inside);
    Node* span = arithmetic(Code::WrapAdd, read(high), arithmetic(Code::WrapMul, read(low), integer(-1)));
    room = arithmetic(Code::Max, inclusive ? arithmetic(Code::WrapAdd, span, integer(1)) : span, integer(0));
  } else {
    Variable* array = keep(value(source), before);
    const bool isArray = requireArray(array->type, startOf(source), "be looped over");
    high = keep(length(array), before);
    unpack(target, isArray ? load(read(array), read(counter)) : faulty(), Role::Loop, inside);
    room = read(high);
  }
  return {before, room, [=, this](Node* body) {
            return count(counter, read(low), read(high), sequence(inside, body), inclusive);
          }};
}

}  // namespace shoal::frontend
