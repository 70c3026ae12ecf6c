// Reads a value by its type, whether it lies in heap words or across the leaves of a sweep's draws.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/inference.h"
#include "support/schema.h"

namespace shoal::rt {

// For each type, the word at which each leaf of its content is stored.
class Layouts {
 public:
  explicit Layouts(const Schema& schema);

  const Schema& schema() const { return schema_; }
  const Schema::Type& type(Schema::TypeId id) const { return schema_.types[id]; }
  const uint32_t* inLeafOrder() const { return identity_.data(); }
  const std::vector<uint32_t>& ofElement(Schema::TypeId array) const { return orders_[array].front(); }
  const std::vector<uint32_t>& ofCase(Schema::TypeId sum, size_t tag) const { return orders_[sum][tag]; }

 private:
  const Schema& schema_;
  std::vector<std::vector<std::vector<uint32_t>>> orders_;
  std::vector<uint32_t> identity_;
};

// The text of a number, formatted only when the number changes. Neighbouring draws mostly repeat each other.
class NumberText {
 public:
  static constexpr size_t kRoom = 24;  // the longest text

  std::string_view of(Word number, bool isReal) {
    if (number.integer != bits_) change(number, isReal);
    return {text_, length_};
  }
  // Overwrites kRoom bytes, which is quicker than copying a varying number. Returns the end of the text.
  char* write(char* out, Word number, bool isReal) {
    const size_t length = of(number, isReal).size();
    std::memcpy(out, text_, kRoom);
    return out + length;
  }

 private:
  void change(Word number, bool isReal);

  int64_t bits_ = 0;
  uint8_t length_ = 1;
  char text_[kRoom] = {'0'};
};

// A place in a Leaf, which only moves towards later draws.
struct Cursor {
  static std::vector<Cursor> atStartOf(std::span<const Leaf> leaves);

  Word at(size_t draw) {
    if (!leaf->starts) return leaf->values[draw];
    while ((*leaf->starts)[run + 1] <= draw) ++run;
    return leaf->values[run];
  }

  const Leaf* leaf = nullptr;
  size_t run = 0;
  std::vector<Cursor> elements;
  NumberText text;
};

// A value whose leaf k is words[order[k]], or else cursors[order[k]] at `draw`.
struct Value {
  const uint32_t* order = nullptr;
  const Word* words = nullptr;
  Cursor* cursors = nullptr;
  size_t draw = 0;

  Cursor* cursor() const { return cursors != nullptr ? cursors + *order : nullptr; }
  Word word() const { return cursors != nullptr ? cursor()->at(draw) : words[*order]; }
  Value from(size_t leaf) const { return {order + leaf, words, cursors, draw}; }
  std::string_view string() const { return textOf(word().object); }

  // Of an array.
  bool inColumns() const { return cursors != nullptr && cursor()->leaf->length; }
  size_t length() const { return inColumns() ? *cursor()->leaf->length : lengthOf(asArray(word().object)); }
  Value element(size_t index, const std::vector<uint32_t>& layout) const {
    if (inColumns()) return {layout.data(), nullptr, cursor()->elements.data() + index * layout.size(), draw};
    return {layout.data(), elementOf(asArray(word().object), index)};
  }
};

// An array, tuple, record or case that a walk is inside.
struct Compound {
  Schema::TypeId type = 0;
  const Schema::Case* chosen = nullptr;
  const std::vector<Schema::Field>* fields = nullptr;  // null for an array
  const Object* object = nullptr;                      // null if it has none of its own
  Value content;
  size_t count = 0;
  size_t next = 0;
};

// Visits a value depth first, without recursion. The visitor has:
//   scalar(kind, value)   for a bool, int, real or string
//   nothing()             for `none`, and for a function or distribution
//   enter(compound)       returns false to skip it, and then it is not left
//   child(compound)       before child number `next`; returns false to abandon the walk
//   leave(compound)
template <class Visitor>
void walk(const Layouts& layouts, Schema::TypeId id, Value value, Visitor& visitor,
          std::vector<Compound>& stack) {
  using Kind = Schema::Kind;
  stack.clear();
  const auto enter = [&](const Compound& compound) {
    if (visitor.enter(compound)) stack.push_back(compound);
  };
  while (true) {
    const Schema::Type& type = layouts.type(id);
    switch (type.kind) {
      case Kind::Optional:
        if (value.word().integer != 0) {
          id = type.element;
          value = value.from(1);
          continue;
        }
        [[fallthrough]];
      case Kind::Opaque: visitor.nothing(); break;
      case Kind::Array:
        enter(
            {id, nullptr, nullptr, value.inColumns() ? nullptr : value.word().object, value, value.length()});
        break;
      case Kind::Tuple:
      case Kind::Record: enter({id, nullptr, &type.fields, nullptr, value, type.fields.size()}); break;
      case Kind::Enum: enter({id, &type.cases[value.word().integer]}); break;
      case Kind::Sum: {
        const Object* object = value.word().object;
        const Schema::Case& chosen = type.cases[tagOf(object)];
        const Value fields{layouts.ofCase(id, tagOf(object)).data(), fieldsOf(object)};
        enter({id, &chosen, &chosen.fields, object, fields, chosen.fields.size()});
        break;
      }
      default: visitor.scalar(type.kind, value);
    }
    for (; !stack.empty() && stack.back().next == stack.back().count; stack.pop_back()) {
      visitor.leave(stack.back());
    }
    if (stack.empty() || !visitor.child(stack.back())) return;
    Compound& parent = stack.back();
    const size_t index = parent.next++;
    if (parent.fields != nullptr) {
      id = (*parent.fields)[index].type;
      value = parent.content.from((*parent.fields)[index].firstLeaf);
    } else {
      id = layouts.type(parent.type).element;
      value = parent.content.element(index, layouts.ofElement(parent.type));
    }
  }
}

}  // namespace shoal::rt
