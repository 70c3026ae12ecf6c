#include "rt/data/document.h"

#include <algorithm>
#include <charconv>

#include "rt/data/text.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::rt::data {

Location Source::place(size_t offset) const {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto codePoints = charactersIn(line);
  return {file, uint32_t(std::ranges::count(before, '\n') + 1), uint32_t(codePoints + 1)};
}

void Source::fail(size_t offset, std::string message, std::string hint) const {
  throw Error(place(offset), std::move(message), std::move(hint));
}

Document::Node& Document::add(Kind kind, size_t offset) {
  if (!open_.empty()) ++nodes_[open_.back()].content.count;
  return nodes_.emplace_back(Node{kind, uint32_t(offset), {}});
}

Document::Text Document::keep(std::string_view text) {
  strings_ += text;
  return {uint32_t(strings_.size() - text.size()), uint32_t(text.size())};
}

bool Document::addNumber(size_t offset, std::string_view digits) {
  int64_t integer = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), integer);
  const bool isMinusZero = integer == 0 && digits.starts_with('-');  // only a real can hold its sign
  if (read.ec == std::errc() && read.ptr == digits.data() + digits.size() && !isMinusZero) {
    add(Kind::Int, offset).integer = integer;
    return true;
  }
  const std::optional<double> real = parseReal(digits);
  if (real) addReal(offset, *real);
  return real.has_value();
}

void Document::open(Kind container, size_t offset) {
  add(container, offset).content = {};
  open_.push_back(NodeId(nodes_.size() - 1));
}

void Document::close() {
  nodes_[open_.back()].content.end = NodeId(nodes_.size());
  open_.pop_back();
}

std::string_view Document::text(NodeId id) const {
  return std::string_view(strings_).substr(nodes_[id].text.start, nodes_[id].text.length);
}

std::vector<Document::Member> Document::members(NodeId object) const {
  std::vector<Member> all;
  for (NodeId key = object + 1; key < next(object); key = next(key + 1)) all.push_back({text(key), key + 1});
  return all;
}

std::optional<Document::NodeId> Document::find(NodeId object, std::string_view key) const {
  std::optional<NodeId> found;
  for (NodeId at = object + 1; at < next(object); at = next(at + 1)) {
    if (text(at) != key) continue;
    if (found) source.fail(nodes_[at].offset, format("the key {} appears twice in one object", quoted(key)));
    found = at + 1;
  }
  return found;
}

std::string Document::path(NodeId root, NodeId node) const {
  constexpr size_t kLongest = 120;
  std::string steps;
  while (root != node) {
    if (steps.size() > kLongest) return steps + "...";
    NodeId previous = root;
    NodeId child = root + 1;
    size_t index = 0;
    for (; next(child) <= node; ++index) {
      previous = child;
      child = next(child);
    }
    if (nodes_[root].kind == Kind::Columns)
      return format("{}{}.{}", steps, path(child, node), text(previous));
    steps += nodes_[root].kind == Kind::Array ? format("[{}]", index) : format(".{}", text(previous));
    root = child;
  }
  return steps;
}

std::string Document::describe(NodeId id) const {
  const Node& node = nodes_[id];
  switch (node.kind) {
    case Kind::Null: return "no value";
    case Kind::Bool: return node.integer != 0 ? "true" : "false";
    case Kind::Int: return format("the number {}", node.integer);
    case Kind::Real: return format("the number {}", node.real);
    case Kind::String: return format("the text {}", quoted(text(id)));
    case Kind::Array: return format("an array of {}", node.content.count);
    default: return "an object";
  }
}

}  // namespace shoal::rt::data
