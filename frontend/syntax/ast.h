// A file as it was written. frontend/syntax/ast.def lists the kinds of node and their children.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace shoal::frontend::ast {

enum class Kind : uint8_t {
#define SHOAL_NODE(kind, name) kind,
#include "frontend/syntax/ast.def"
};

struct Node;
using Nodes = std::vector<const Node*>;

struct Node {
  Kind kind;
  Location where;
  std::string text;
  Nodes children;
  size_t height = 1;

  const Node& operator[](size_t index) const { return *children[index]; }
  std::span<const Node* const> from(size_t index) const { return std::span(children).subspan(index); }
};

struct Item {
  enum class Kind : uint8_t {
    Import,
    Data,
    Constant,
    Alias,
    Sum,
    Case,
    Function,
    Extern,
    Distribution,
    Model
  };

  Kind kind = Kind::Function;
  Location where;
  std::string name;                     // or the path of an import
  std::vector<std::string> attributes;  // "mem" is among them
  std::vector<std::string> typeParameters;
  Nodes parameters;            // Fields
  const Node* type = nullptr;  // of a value, an alias or a result
  const Node* body = nullptr;  // a Block, a value, or the size of an extern's result
  std::vector<Item> members;   // a sum's cases, or a distribution's methods

  bool has(std::string_view attribute) const;
};

struct File {
  std::vector<Item> items;
  std::deque<Node> nodes;
};

// S-expressions, with a line for each item and statement.
std::string print(const File& file);

}  // namespace shoal::frontend::ast
