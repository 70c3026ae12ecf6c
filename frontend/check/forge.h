// Makes the nodes of the typed tree from parts whose types are already right.
#pragma once

#include <functional>

#include "frontend/check/program.h"

namespace shoal::frontend {

Types typesOf(const Nodes& nodes);
Types typesOf(const Variables& variables);

class Forge {
 public:
  explicit Forge(Program& program) : program_(program), types_(program.types) {}

 protected:
  using Kind = Node::Kind;
  using Code = ir::Code;

  // Gives a place to the nodes that are made while it lives.
  class At {
   public:
    At(Forge& forge, Location where) : forge_(forge), outer_(std::exchange(forge.where_, where)) {}
    At(const At&) = delete;
    At& operator=(const At&) = delete;
    ~At() { forge_.where_ = outer_; }

   private:
    Forge& forge_;
    Location outer_;
  };

  Node* make(Kind kind, Type type, Nodes children = {});
  Node* faulty() { return make(Kind::Zero, types_.faulty); }
  // Reports a fault, and gives a node that raises no other.
  Node* fail(Location where, std::string message, std::string hint = {});

  Node* constant(Type type, int64_t integer);
  Node* boolean(bool truth) { return constant(types_.boolean, truth ? 1 : 0); }
  Node* integer(int64_t number) { return constant(types_.integer, number); }
  Node* real(double number);
  Node* string(std::string text);
  Node* nothing() { return make(Kind::Tuple, types_.unit); }

  Node* op(Code code, Type type, Nodes operands = {}, int64_t integer = 0, std::string text = {});
  Node* arithmetic(Code code, Node* left, Node* right) { return op(code, left->type, {left, right}); }
  Node* test(Code code, Node* left, Node* right) { return op(code, types_.boolean, {left, right}); }
  Node* negate(Node* truth) { return op(Code::Not, types_.boolean, {truth}); }
  Node* native(std::string name, Type type, Nodes operands);
  Node* raise(Nodes parts);
  Node* call(Function* function, Nodes arguments);
  Node* closure(Function* function);

  Node* read(Variable* variable);
  Nodes reads(std::span<Variable* const> variables);
  Node* let(Variable* variable, Node* value);
  Node* assign(Variable* variable, Node* value);
  // Appends to `code` a step that keeps the value in a new variable.
  Variable* keep(Node* value, Nodes& code);

  Node* tuple(Nodes fields);
  Node* tuple(Type type, Nodes fields);
  Node* field(Node* value, size_t index);
  Node* isPresent(Variable* optional) { return field(read(optional), 0); }
  Node* content(Variable* optional) { return field(read(optional), 1); }
  Node* length(Variable* array) { return op(Code::Length, types_.integer, {read(array)}); }
  Node* load(Node* array, Node* index) { return op(Code::Load, array->type->element(), {array, index}); }
  Node* tag(Node* sum);
  Node* caseFields(Node* sum, size_t index);  // as a tuple

  Node* statements(Nodes code);
  Node* sequence(Nodes code, Node* value);
  Node* choose(Node* condition, Node* then, Node* otherwise);
  Node* when(Node* condition, Node* then) { return choose(condition, statements({then}), nothing()); }
  Node* all(std::span<Node* const> conditions);  // evaluates only what it needs
  // `arm` makes the value for each case of the sum.
  Node* byCase(Variable* sum, const std::function<Node*(size_t)>& arm);
  Node* returns(Node* value);
  Node* count(Variable* counter, Node* low, Node* high, Node* body, bool inclusive = false);
  Node* forEachIndex(Node* size, const std::function<Node*(Variable*)>& body);
  // An array of the `element`s that pass `condition`. `loop` puts the step that adds one inside a loop.
  Node* collect(Node* room, Node* element, Node* condition, const std::function<Node*(Node*)>& loop);
  Node* generate(Variable* size, const std::function<Node*(Variable*)>& element);

  Program& program_;
  TypeTable& types_;
  Location where_;
};

}  // namespace shoal::frontend
