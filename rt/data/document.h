// The untyped tree that every data format is read into, so that one builder checks them all against a model.
//
// Nodes lie in one array in document order, each container before its content, so nothing recurses on the
// depth of the data. An object's content is a String key and then its value, for each member. Columns
// is a table's array of records, laid out as an object with an array of scalars for each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rt/heap/memory.h"
#include "support/diagnostic.h"

namespace shoal::rt::data {

// The text of a data file, and its index among the files that diagnostics refer to.
struct Source {
  std::string_view text;
  uint32_t file = 0;

  Location place(size_t offset) const;
  [[noreturn]] void fail(size_t offset, std::string message, std::string hint = {}) const;
};

class Document {
 public:
  using NodeId = uint32_t;
  enum class Kind : uint8_t { Null, Bool, Int, Real, String, Array, Object, Columns };

  struct Text {  // a string that the document holds
    uint32_t start;
    uint32_t length;
  };
  struct Content {
    NodeId end;      // the first node after it
    uint32_t count;  // of the nodes directly inside, keys included
  };
  struct Node {
    Kind kind;
    uint32_t offset;  // in the source
    union {
      int64_t integer;  // also of a Bool
      double real;
      Text text;
      Content content;
    };
  };
  struct Member {
    std::string_view key;
    NodeId value;
  };

  explicit Document(Source from) : source(from) {}

  // Writing, in document order.
  void reserve(size_t nodes) { nodes_.reserve(nodes); }
  Text keep(std::string_view text);
  void addNull(size_t offset) { add(Kind::Null, offset); }
  void addBool(size_t offset, bool value) { add(Kind::Bool, offset).integer = value ? 1 : 0; }
  void addReal(size_t offset, double value) { add(Kind::Real, offset).real = value; }
  void addString(size_t offset, Text text) { add(Kind::String, offset).text = text; }
  // Adds a number written as in C, as an Int if it is one. Returns false, and adds nothing, if it is no
  // number.
  bool addNumber(size_t offset, std::string_view digits);
  void open(Kind container, size_t offset);
  void close();

  // Reading. The root is node 0.
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId next(NodeId id) const { return nodes_[id].kind >= Kind::Array ? nodes_[id].content.end : id + 1; }
  std::string_view text(NodeId id) const;
  std::vector<Member> members(NodeId object) const;
  // The value of an object's member. Throws if the key is there twice.
  std::optional<NodeId> find(NodeId object, std::string_view key) const;
  // How to reach `node` from `root`, such as "[3].left.age".
  std::string path(NodeId root, NodeId node) const;
  // What a node is, for a message: "the number 2.5", "an array of 3".
  std::string describe(NodeId id) const;

  const Source source;

 private:
  Node& add(Kind kind, size_t offset);

  Buffer<Node> nodes_;
  Buffer<NodeId> open_;
  std::string strings_;
};

}  // namespace shoal::rt::data
