// What is done to typed values, whatever the syntax that asked for it: conversions.cpp widens them,
// overloads.cpp calls declared functions on them, derived.cpp compares and hashes them, text.cpp prints them,
// and memory.cpp remembers them.
//
// The type of `[]`, `none` or `Nil` has a hole. A node with such a type is *open*: it is a literal, or is
// built of them by generic calls, and `coerce` gives it its final type in place. Every use of a node coerces
// or settles it.
#pragma once

#include "frontend/check/forge.h"

namespace shoal::frontend {

class Operations : public Forge {
 public:
  using Forge::Forge;

 protected:
  // conversions.cpp
  bool fits(const Node* node, Type to);
  Node* coerce(Node* node, Type to);  // it fits
  Node* settle(Node* node) { return coerce(node, types_.closed(node->type)); }
  // Coerces it, or reports that `subject` must be a `to`.
  Node* require(Node* node, Type to, Location where, std::string_view subject);
  // The type to which they all fit; or null, with `culprit` the first that does not.
  Type commonType(const Nodes& nodes, size_t& culprit);

  // overloads.cpp
  // Widens each of `bounds` so that `pattern` with them could hold an `actual`.
  void match(Type pattern, Type actual, Types& bounds);
  Types boundsFor(const ast::Item* item, const Nodes& arguments);  // a null argument says nothing
  Node* tryCall(const Items& candidates, const Nodes& arguments);  // null if none fits
  Node* callItems(const Items& candidates, const Nodes& arguments, const std::vector<Location>& places);
  Node* callLibrary(const std::string& name, const Nodes& arguments);
  Node* invoke(const std::string& method, Type result, Nodes operands);

  // derived.cpp
  Node* equal(Node* left, Node* right);  // of one type, with no opaque part
  Node* hash(Node* value);
  // The one function for that job and those types; `write` gives its value from its parameters.
  Function* derive(const std::string& job, const Types& parameters, Type result,
                   const std::function<Node*(Function&)>& write);

  // text.cpp
  Node* text(Node* value);
  Node* join(std::span<Node* const> strings);
  Nodes messageParts(const Nodes& values);

  // memory.cpp
  Node* memoize(Node* function, bool inConstant);
  Node* callRemembered(Function* function, const Variables& arguments);  // the body of a `mem fn`

 private:
  bool retypes(const Node* node, Type to);
  Instance* reinstantiate(const Node* call, Type to);
  bool accepts(const Instance& instance, const Nodes& arguments);
  Node* instantiate(Node* call, Instance& instance);
  Node* convert(Node* node, Type to);
  Node* equalParts(Variable* left, Variable* right);
  Node* hashParts(Variable* value);
  // Each gives a statement that pushes text onto the array `pieces`.
  Node* addText(Variable* pieces, Node* value);
  Node* addQuoted(Variable* pieces, Node* value);
  Node* addParts(Variable* pieces, Variable* value);
  Node* addFields(Variable* pieces, Node* fields, std::string open, const std::string& close);
  Node* lookUp(const std::function<Node*()>& key, Node* compute);
  Node* callOuter(Node* depth, Function* function, Nodes arguments);
};

}  // namespace shoal::frontend
