#include "frontend/check/forge.h"

#include <algorithm>
#include <numeric>

namespace shoal::frontend {
namespace {

template <class Typed>
Types collectTypes(const std::vector<Typed*>& all) {
  Types types;
  for (const Typed* each : all) types.push_back(each->type);
  return types;
}

}  // namespace

Types typesOf(const Nodes& nodes) { return collectTypes(nodes); }
Types typesOf(const Variables& variables) { return collectTypes(variables); }

Node* Forge::make(Kind kind, Type type, Nodes children) {
  return program_.addNode({kind, type, where_, std::move(children)});
}

Node* Forge::fail(Location where, std::string message, std::string hint) {
  program_.report(where, std::move(message), std::move(hint));
  return faulty();
}

Node* Forge::constant(Type type, int64_t integer) {
  Node* node = make(Kind::Constant, type);
  node->integer = integer;
  return node;
}

Node* Forge::real(double number) {
  Node* node = make(Kind::Constant, types_.real);
  node->real = number;
  return node;
}

Node* Forge::string(std::string text) {
  Node* node = make(Kind::Constant, types_.string);
  node->text = std::move(text);
  return node;
}

Node* Forge::op(Code code, Type type, Nodes operands, int64_t integer, std::string text) {
  Node* node = make(Kind::Op, type, std::move(operands));
  node->code = code;
  node->integer = integer;
  node->text = std::move(text);
  return node;
}

Node* Forge::native(std::string name, Type type, Nodes operands) {
  return op(Code::Native, type, std::move(operands), 0, std::move(name));
}

Node* Forge::raise(Nodes parts) {
  Node* node = op(Code::Raise, types_.unit, std::move(parts));
  node->stops = true;
  return node;
}

Node* Forge::call(Function* function, Nodes arguments) {
  Node* node = make(Kind::Call, function->result, std::move(arguments));
  node->function = function;
  return node;
}

Node* Forge::closure(Function* function) {
  function->closureType = types_.function(typesOf(function->parameters), function->result);
  Node* node = make(Kind::Closure, function->closureType);
  node->function = function;
  return node;
}

Node* Forge::read(Variable* variable) {
  Node* node = make(Kind::Read, variable->type);
  node->variable = variable;
  variable->used = true;
  return node;
}

Nodes Forge::reads(std::span<Variable* const> variables) {
  Nodes nodes;
  for (Variable* variable : variables) nodes.push_back(read(variable));
  return nodes;
}

Node* Forge::let(Variable* variable, Node* value) {
  Node* node = make(Kind::Let, types_.unit, {value});
  node->variable = variable;
  return node;
}

Node* Forge::assign(Variable* variable, Node* value) {
  Node* node = let(variable, value);
  node->kind = Kind::Assign;
  return node;
}

Variable* Forge::keep(Node* value, Nodes& code) {
  return code.emplace_back(let(program_.addVariable({value->type}), value))->variable;
}

Node* Forge::tuple(Nodes fields) {
  const Type type = types_.tuple(typesOf(fields));
  return tuple(type, std::move(fields));
}

Node* Forge::tuple(Type type, Nodes fields) {
  Node* node = make(Kind::Tuple, type, std::move(fields));
  node->slots.resize(node->children.size());
  std::iota(node->slots.begin(), node->slots.end(), 0);
  return node;
}

Node* Forge::field(Node* value, size_t index) {
  const Type type = value->type;
  if (type->faulty()) return value;
  const bool optional = type->kind == TypeInfo::Optional;
  Node* node = make(Kind::Field,
                    !optional    ? type->parts[index]
                    : index == 0 ? types_.boolean
                                 : type->element(),
                    {value});
  node->integer = int64_t(index);
  return node;
}

Node* Forge::tag(Node* sum) {
  return sum->type->isEnum ? make(Kind::Cast, types_.integer, {sum}) : op(Code::Tag, types_.integer, {sum});
}

Node* Forge::caseFields(Node* sum, size_t index) {
  const Type fields = program_.cases(sum->type)[index].fields;
  return fields->isUnit() ? nothing() : op(Code::Fields, fields, {sum}, int64_t(index));
}

Node* Forge::statements(Nodes code) {
  Node* node = make(Kind::Sequence, types_.unit, std::move(code));
  node->stops = std::ranges::any_of(node->children, &Node::stops);
  return node;
}

Node* Forge::sequence(Nodes code, Node* value) {
  code.push_back(value);
  Node* node = statements(std::move(code));
  node->type = value->type;
  return node;
}

Node* Forge::choose(Node* condition, Node* then, Node* otherwise) {
  Node* node = make(Kind::If, then->type, {condition, then, otherwise});
  node->stops = then->stops && otherwise->stops;
  return node;
}

Node* Forge::all(std::span<Node* const> conditions) {
  if (conditions.empty()) return boolean(true);
  Node* result = conditions.front();
  for (Node* next : conditions.subspan(1)) result = choose(result, next, boolean(false));
  return result;
}

Node* Forge::byCase(Variable* sum, const std::function<Node*(size_t)>& arm) {
  // A binary search, so that the depth stays small however many cases there are.
  const auto among = [&](const auto& self, size_t first, size_t end) -> Node* {
    if (end - first == 1) return arm(first);
    const size_t middle = first + (end - first) / 2;
    Node* isLow = middle - first == 1 ? test(Code::Eq, tag(read(sum)), integer(int64_t(first)))
                                      : test(Code::Lt, tag(read(sum)), integer(int64_t(middle)));
    Node* low = self(self, first, middle);
    return choose(isLow, low, self(self, middle, end));
  };
  return among(among, 0, program_.cases(sum->type).size());
}

Node* Forge::returns(Node* value) {
  Node* node = make(Kind::Return, types_.unit, {value});
  node->stops = true;
  return node;
}

Node* Forge::count(Variable* counter, Node* low, Node* high, Node* body, bool inclusive) {
  Node* node = make(Kind::For, types_.unit, {low, high, body});
  node->variable = counter;
  node->integer = inclusive ? 1 : 0;
  return node;
}

Node* Forge::forEachIndex(Node* size, const std::function<Node*(Variable*)>& body) {
  Variable* index = program_.addVariable({types_.integer});
  return count(index, integer(0), size, body(index));
}

Node* Forge::collect(Node* room, Node* element, Node* condition, const std::function<Node*(Node*)>& loop) {
  const Type type = types_.array(element->type);
  Nodes code;
  Node* reserve = op(Code::Reserve, type, {room});
  Variable* array = keep(reserve, code);
  Node* push = op(Code::Push, type, {read(array), element});
  code.push_back(loop(condition != nullptr ? when(condition, assign(array, push)) : assign(array, push)));
  Node* node = make(Kind::Collect, type, {statements(std::move(code))});
  node->variable = array;
  node->linked = {reserve, push};
  return node;
}

Node* Forge::generate(Variable* size, const std::function<Node*(Variable*)>& element) {
  Variable* index = program_.addVariable({types_.integer});
  return collect(read(size), element(index), nullptr,
                 [&](Node* step) { return count(index, integer(0), read(size), step); });
}

}  // namespace shoal::frontend
