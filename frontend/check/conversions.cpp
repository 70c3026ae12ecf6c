// Implicit widening. A literal is given the wider type in place, and any other value is converted at run
// time.
#include <algorithm>

#include "frontend/check/hints.h"
#include "frontend/check/operations.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {

// The instance with which a generic call would give a `to`, or null.
Instance* Operations::reinstantiate(const Node* call, Type to) {
  if (call->instance == nullptr || call->instance->typeArguments.empty()) return nullptr;
  const Instance& old = *call->instance;
  Types bounds = old.typeArguments;
  match(program_.pattern(old.item).result, to, bounds);
  Instance& wider = program_.instance(old.item, bounds);
  if (&wider == &old || !widens(wider.result, to) || !accepts(wider, call->children)) return nullptr;
  if (call->type->open || !widens(call->type, to)) return &wider;
  // Converting the result would do, but it is cheaper to convert the argument of `fill(n, 0)`.
  return old.item->name == "fill" && inLibrary(old.item->where) ? &wider : nullptr;
}

// Whether the node can be made to give a `to` by changing its parts.
bool Operations::retypes(const Node* node, Type to) {
  const auto allFit = [&](std::span<Node* const> nodes, Type type) {
    return std::ranges::all_of(nodes, [&](const Node* each) { return fits(each, type); });
  };
  if (node->kind == Kind::If) return allFit(std::span(node->children).subspan(1), to);
  if (node->kind == Kind::Sequence) return !node->type->isUnit() && fits(node->children.back(), to);
  if (node->kind == Kind::Call) return !wraps(node->type, to) && reinstantiate(node, to) != nullptr;
  if (!sameShape(node->type, to)) return false;
  switch (node->kind) {
    case Kind::Zero: return node->type->open || (!wraps(node->type, to) && widens(node->type, to));
    case Kind::Some:
    case Kind::Array: return allFit(node->children, to->element());
    case Kind::Collect: return fits(node->linked.back()->children.back(), to->element());
    case Kind::Op: return node->code == Code::Reserve && node->type->open;
    case Kind::Closure:
      return !node->linked.empty() && node->type->parameters() == to->parameters() &&
             allFit(node->linked.front()->children, to->element());
    case Kind::Tuple:
      return std::ranges::equal(node->children, node->slots,
                                [&](const Node* child, size_t slot) { return fits(child, to->parts[slot]); });
    default: return false;
  }
}

bool Operations::fits(const Node* node, Type to) {
  if (node->type == to || node->type->faulty() || to->faulty()) return true;
  if (!node->type->open && widens(node->type, to)) return true;
  if (node->kind == Kind::If || node->kind == Kind::Sequence) return retypes(node, to);
  return retypes(node, to) || (wraps(node->type, to) && fits(node, to->element()));
}

Node* Operations::coerce(Node* node, Type to) {
  if (node->type == to || node->type->faulty()) return node;
  if (to->faulty()) return faulty();
  const At at(*this, node->where);
  if (!retypes(node, to)) return convert(node, to);
  const auto coerceAll = [&](std::span<Node*> nodes, Type type) {
    for (Node*& each : nodes) each = coerce(each, type);
  };
  switch (node->kind) {
    case Kind::Call: return coerce(instantiate(node, *reinstantiate(node, to)), to);
    case Kind::If: coerceAll(std::span(node->children).subspan(1), to); break;
    case Kind::Sequence: coerceAll(std::span(node->children).last(1), to); break;
    case Kind::Some:
    case Kind::Array: coerceAll(node->children, to->element()); break;
    case Kind::Collect:
      coerceAll(std::span(node->linked.back()->children).last(1), to->element());
      node->variable->type = node->linked.front()->type = node->linked.back()->type = to;
      break;
    case Kind::Closure:
      coerceAll(node->linked.front()->children, to->element());
      node->function->result = to->element();
      node->function->closureType = to;
      break;
    case Kind::Tuple:
      for (size_t index = 0; index < node->children.size(); ++index) {
        node->children[index] = coerce(node->children[index], to->parts[node->slots[index]]);
      }
      break;
    default: break;
  }
  node->type = to;
  return node;
}

Node* Operations::convert(Node* node, Type to) {
  const Type from = node->type;
  if (wraps(from, to)) return make(Kind::Some, to, {coerce(node, to->element())});
  if (from->open) {
    return fail(node->where, format("cannot tell the type of this {}", nameOf(from)),
                "keep it in a variable that has a type");
  }
  if (to == types_.real)
    return node->kind == Kind::Constant ? real(double(node->integer)) : op(Code::ToReal, to, {node});
  if (to->kind == TypeInfo::Dist) return callLibrary("_widened", {node});
  Nodes code;
  if (to->kind == TypeInfo::Array) {
    return call(derive("widen", {from}, to,
                       [&](Function& function) {
                         Variable* array = function.parameters.front();
                         Node* widened = generate(keep(length(array), code), [&](Variable* index) {
                           return coerce(load(read(array), read(index)), to->element());
                         });
                         return sequence(code, widened);
                       }),
                {node});
  }
  Variable* value = keep(node, code);
  if (to->kind == TypeInfo::Function) {
    Function* adapter = program_.addFunction("widen.closure", where_, to->parameters(), to->element());
    adapter->captures = {value};
    Nodes operands = {read(value)};
    for (Variable* parameter : adapter->parameters)
      operands.push_back(coerce(read(parameter), from->parts[operands.size() - 1]));
    adapter->body = returns(coerce(invoke("call", from->element(), operands), to->element()));
    return sequence(code, closure(adapter));
  }
  if (to->kind == TypeInfo::Optional) {
    return sequence(code,
                    choose(isPresent(value), make(Kind::Some, to, {coerce(content(value), to->element())}),
                           make(Kind::Zero, to)));
  }
  Nodes fields;
  for (const Type part : to->parts) fields.push_back(coerce(field(read(value), fields.size()), part));
  return sequence(code, tuple(to, fields));
}

Node* Operations::require(Node* node, Type to, Location where, std::string_view subject) {
  if (fits(node, to)) return coerce(node, to);
  return fail(where, format("{} must be {}, but this is {}", subject, nameOf(to), nameOf(node->type)),
              suggestConversion(node->type, to));
}

Type Operations::commonType(const Nodes& nodes, size_t& culprit) {
  Type common = types_.hole;
  for (culprit = 0; culprit < nodes.size(); ++culprit) {
    common = types_.join(common, nodes[culprit]->type);
    if (common == nullptr) return nullptr;
  }
  if (std::ranges::all_of(nodes, [&](const Node* node) { return fits(node, common); })) return common;
  culprit = std::ranges::find_if(nodes, [&](const Node* node) { return node->type != nodes[0]->type; }) -
            nodes.begin();
  return nullptr;
}

}  // namespace shoal::frontend
