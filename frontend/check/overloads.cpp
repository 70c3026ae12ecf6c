// Calls of declared functions, distributions and cases: choosing among overloads and inferring type
// arguments.
#include <algorithm>

#include "frontend/check/hints.h"
#include "frontend/check/operations.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

bool mentions(Type type, size_t parameter) {
  if (type->kind == TypeInfo::Parameter) return type->index == parameter;
  return std::ranges::any_of(type->parts, [&](Type part) { return mentions(part, parameter); });
}

std::string signatureOf(const Instance& pattern) {
  std::vector<std::string> parameters;
  for (const ast::Node* parameter : pattern.item->parameters) {
    parameters.push_back(format("{}: {}", parameter->text, nameOf(pattern.parameters[parameters.size()])));
  }
  return format("{}({})", pattern.item->name, joined(parameters));
}

}  // namespace

void Operations::match(Type pattern, Type actual, Types& bounds) {
  if (pattern->kind == TypeInfo::Parameter) {
    if (const Type wider = types_.join(bounds[pattern->index], actual)) bounds[pattern->index] = wider;
  } else if (sameShape(pattern, actual)) {
    for (size_t at = 0; at < pattern->parts.size(); ++at)
      match(pattern->parts[at], actual->parts[at], bounds);
  } else if (pattern->kind == TypeInfo::Optional) {
    match(pattern->element(), actual, bounds);
  }
}

Types Operations::boundsFor(const ast::Item* item, const Nodes& arguments) {
  const Instance& pattern = program_.pattern(item);
  Types bounds(pattern.typeArguments.size(), types_.hole);
  for (size_t at = 0; at < arguments.size() && !bounds.empty(); ++at) {
    if (arguments[at] != nullptr) match(pattern.parameters[at], arguments[at]->type, bounds);
  }
  return bounds;
}

bool Operations::accepts(const Instance& instance, const Nodes& arguments) {
  return std::ranges::equal(arguments, instance.parameters,
                            [&](const Node* node, Type to) { return fits(node, to); });
}

Node* Operations::instantiate(Node* call, Instance& instance) {
  call->instance = &instance;
  call->type = instance.result;
  for (size_t at = 0; at < call->children.size(); ++at) {
    call->children[at] = coerce(call->children[at], instance.parameters[at]);
  }
  return call;
}

Node* Operations::tryCall(const Items& candidates, const Nodes& arguments) {
  if (std::ranges::any_of(arguments, &TypeInfo::faulty, &Node::type)) return faulty();
  Instance* chosen = nullptr;
  for (const ast::Item* item : candidates) {
    if (item->parameters.size() != arguments.size()) continue;
    Types bounds = boundsFor(item, arguments);
    for (size_t at = 0; at < bounds.size(); ++at) {  // the context can fill only the holes of the result
      if (bounds[at]->open && !mentions(program_.pattern(item).result, at))
        bounds[at] = types_.closed(bounds[at]);
    }
    Instance& instance = program_.instance(item, bounds);
    if (!accepts(instance, arguments)) continue;
    const bool exact = std::ranges::equal(arguments, instance.parameters, [](const Node* node, Type to) {
      return node->type == to || node->type->open;
    });
    if (chosen == nullptr || exact) chosen = &instance;
    if (exact) break;
  }
  return chosen != nullptr ? instantiate(make(Kind::Call, chosen->result, arguments), *chosen) : nullptr;
}

Node* Operations::callItems(const Items& candidates, const Nodes& arguments,
                            const std::vector<Location>& places) {
  const auto takesAsMany = [&](const ast::Item* item) { return item->parameters.size() == arguments.size(); };
  const auto suitable = std::ranges::count_if(candidates, takesAsMany);
  if (suitable > 0) {
    if (Node* node = tryCall(candidates, arguments)) return node;
  }
  const std::string& name = candidates.front()->name;
  std::string forms;
  for (const ast::Item* item : candidates)
    forms += (forms.empty() ? "" : " or ") + signatureOf(program_.pattern(item));
  const std::string usage = "it is called as " + forms;
  if (suitable == 0 && candidates.size() == 1) {
    return fail(where_,
                format("'{}' takes {}, but is given {}", name,
                       counted(candidates.front()->parameters.size(), "argument"), arguments.size()),
                usage);
  }
  if (suitable != 1)
    return fail(where_, format("'{}' cannot be used with ({})", name, nameOf(typesOf(arguments))), usage);
  const ast::Item* item = *std::ranges::find_if(candidates, takesAsMany);
  Types bounds = boundsFor(item, arguments);
  const Instance& instance = program_.instance(item, bounds);
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Type found = arguments[at]->type;
    const Type expected = instance.parameters[at];
    if (fits(arguments[at], expected) && !expected->open) continue;
    const std::string hint = suggestConversion(found, expected);
    return fail(
        at < places.size() ? places[at] : where_,
        format("the argument '{}' of '{}' must be {}, but this is {}", item->parameters[at]->text, name,
               nameOf(expected->open ? program_.pattern(item).parameters[at] : expected), nameOf(found)),
        hint.empty() ? usage : hint);
  }
  return fail(where_, format("cannot tell the types in this call of '{}'", name), usage);
}

Node* Operations::callLibrary(const std::string& name, const Nodes& arguments) {
  const Items items = program_.lookup(name, {kMaxFiles});
  return items.empty() ? fail(where_, format("the library lacks '{}'", name))
                       : callItems(items, arguments, {});
}

Node* Operations::invoke(const std::string& method, Type result, Nodes operands) {
  return op(Code::Invoke, result, std::move(operands), 0, method);
}

}  // namespace shoal::frontend
