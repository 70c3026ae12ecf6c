#include "frontend/syntax/ast.h"

#include <algorithm>
#include <array>

#include "support/format.h"

namespace shoal::frontend::ast {
namespace {

constexpr std::array kNodeNames = {
#define SHOAL_NODE(kind, name) name,
#include "frontend/syntax/ast.def"
};
constexpr std::array kItemNames = {"import", "data", "let",    "alias",        "sum",
                                   "case",   "fn",   "extern", "distribution", "model"};
constexpr size_t kMaxIndent = 40;

void startLine(size_t depth, std::string& out) {
  out.append("\n").append(2 * std::min(depth, kMaxIndent), ' ');
}

void print(const Node* node, size_t depth, std::string& out) {
  if (node == nullptr) {
    out += " -";
    return;
  }
  if (node->kind >= Kind::Block) {
    startLine(++depth, out);
  } else {
    out += ' ';
  }
  if (node->kind == Kind::String) {
    out += format("{:?}", node->text);
  } else if (node->kind < Kind::Block && node->children.empty() && !node->text.empty()) {
    out += node->text;
  } else {
    out += format("({}{}{}", kNodeNames[size_t(node->kind)], node->text.empty() ? "" : " ", node->text);
    for (const Node* child : node->children) print(child, depth, out);
    out += ')';
  }
}

void print(const Item& item, size_t depth, std::string& out) {
  out += format("({}{}{}", kItemNames[size_t(item.kind)], item.name.empty() ? "" : " ", item.name);
  for (const std::string& attribute : item.attributes) out += " @" + attribute;
  for (const std::string& name : item.typeParameters) out += format(" <{}>", name);
  for (const Node* parameter : item.parameters) print(parameter, depth, out);
  if (item.type != nullptr) print(item.type, depth, out);
  if (item.body != nullptr) print(item.body, depth, out);
  for (const Item& member : item.members) {
    startLine(depth + 1, out);
    print(member, depth + 1, out);
  }
  out += ')';
}

}  // namespace

bool Item::has(std::string_view attribute) const {
  return std::ranges::find(attributes, attribute) != attributes.end();
}

std::string print(const File& file) {
  std::string out;
  for (const Item& item : file.items) {
    print(item, 0, out);
    out += '\n';
  }
  return out;
}

}  // namespace shoal::frontend::ast
