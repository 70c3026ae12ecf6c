// `mem`. A memory (rt/library/builtins/memory.ppl) is in a variable of the particle that made it, which an
// `infer` reaches by `call_outer`.
#include "frontend/check/operations.h"
#include "frontend/limits.h"

namespace shoal::frontend {
namespace {

constexpr int64_t kDepthShift = 48;  // a memory's number is its depth, above its particle's count

}  // namespace

// The value under `key` in a table of its own, which on a miss is `compute`.
Node* Operations::lookUp(const std::function<Node*()>& plainKey, Node* compute) {
  // Marginalisation tells stored values apart by their type, so empty tuples give each table a type of its
  // own.
  const size_t marks =
      compute->type == types_.integer || compute->type == types_.boolean ? 0 : program_.states.size();
  const auto key = [&] {
    Nodes parts{plainKey()};
    while (parts.size() <= marks) parts.push_back(tuple({}));
    return marks == 0 ? parts[0] : tuple(parts);
  };
  const Type map = program_.libraryType("Map", {key()->type, compute->type});
  const Type memory = types_.tuple({types_.array(types_.tuple({key()->type, compute->type})), map});
  const Type table = types_.optional(memory);
  const int64_t state = program_.addState(table);
  Nodes hit;
  Nodes code;
  Variable* before = keep(op(Code::GetVariable, table, {}, state), code);
  Variable* found =
      keep(callLibrary("_recall", {field(content(before), 0), field(content(before), 1), key()}), hit);
  hit.push_back(when(isPresent(found), returns(content(found))));
  code.push_back(when(isPresent(before), statements(hit)));

  Variable* searched = keep(
      choose(isPresent(before), op(Code::Length, types_.integer, {field(content(before), 0)}), integer(0)),
      code);

  // The computation may itself add to the table, so the table is taken only afterwards.
  Variable* value = keep(compute, code);
  Variable* after = keep(op(Code::TakeVariable, table, {}, state), code);
  Variable* entries =
      keep(choose(isPresent(after), content(after), coerce(callLibrary("_empty_memory", {}), memory)), code);
  Variable* kept = keep(callLibrary("_memorise", {field(read(entries), 0), field(read(entries), 1),
                                                  read(searched), key(), read(value)}),
                        code);
  code.push_back(
      op(Code::SetVariable, types_.unit, {make(Kind::Some, table, {field(read(kept), 0)})}, state));
  return sequence(code, field(read(kept), 1));
}

Node* Operations::callOuter(Node* depth, Function* function, Nodes arguments) {
  arguments.insert(arguments.begin(), depth);
  Node* node = op(Code::CallOuter, function->result, std::move(arguments));
  node->function = function;
  return node;
}

Node* Operations::callRemembered(Function* function, const Variables& arguments) {
  const At at(*this, {kMaxFiles});
  Function* lookup =
      program_.addFunction(function->name + ".lookup", where_, typesOf(arguments), function->result);
  lookup->body = returns(
      lookUp([&] { return tuple(reads(lookup->parameters)); }, call(function, reads(lookup->parameters))));
  return returns(callOuter(integer(0), lookup, reads(arguments)));
}

Node* Operations::memoize(Node* function, bool inConstant) {
  const Type type = function->type;
  Types parameters = type->parameters();
  parameters.insert(parameters.begin(), {types_.integer, type});
  Function* lookup =
      derive("mem.lookup" + std::to_string(program_.states.size()), parameters, type->element(),
             [&](Function& made) {
               const std::span<Variable* const> given = made.parameters;
               return lookUp([&] { return tuple({read(given[0]), tuple(reads(given.subspan(2)))}); },
                             invoke("call", type->element(), reads(given.subspan(1))));
             });

  Nodes code;
  Variable* original = keep(function, code);
  Variable* depth = keep(inConstant ? integer(0) : op(Code::Depth, types_.integer), code);
  Variable* number = nullptr;
  if (inConstant) {
    number = keep(integer(-++program_.constantMemories), code);
  } else {
    if (!program_.memoryCounter) program_.memoryCounter = program_.addState(types_.integer);
    Variable* made = keep(op(Code::GetVariable, types_.integer, {}, *program_.memoryCounter), code);
    code.push_back(op(Code::SetVariable, types_.unit, {arithmetic(Code::WrapAdd, read(made), integer(1))},
                      *program_.memoryCounter));
    number =
        keep(arithmetic(Code::Or, arithmetic(Code::ShiftLeft, read(depth), integer(kDepthShift)), read(made)),
             code);
  }

  const At at(*this, {kMaxFiles});
  Function* wrapper = program_.addFunction("mem", where_, type->parameters(), type->element());
  wrapper->captures = {depth, number, original};
  Nodes arguments = reads(wrapper->parameters);
  arguments.insert(arguments.begin(), {read(number), read(original)});
  wrapper->body = returns(callOuter(read(depth), lookup, arguments));
  return sequence(code, closure(wrapper));
}

}  // namespace shoal::frontend
