// Assignment. A place's indices and the new value are computed first; then each array on the way is taken
// apart and put together again, so that nothing else holds it and it changes in place.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {

Variable* Body::assignable(Syntax name, bool draws) {
  const std::string& text = name.text;
  Variable* variable = findLocal(text);
  const std::string copy = format("change a copy: var {0} = {0};", text);
  if (variable == nullptr) {
    const Items items = program_.lookup(text, name.where);
    if (items.empty() || inLibrary(items.front()->where)) {
      fail(name.where, format("unknown variable '{}'", text),
           format("declare it first: {} {} {} ...", draws ? "let" : "var", text, draws ? "~" : "="));
      locals_[text].push_back(program_.addVariable({types_.faulty, Role::Var}));
    } else if (items.front()->kind == ast::Item::Kind::Data && draws) {
      fail(name.where, format("cannot draw into the data '{}'", text),
           "to condition on it, put 'observe' at the start of this statement");
    } else {
      const bool isData = items.front()->kind == ast::Item::Kind::Data;
      fail(name.where, format("cannot change '{}', which is {}", text, isData ? "data" : "a constant"),
           draws ? "to condition on it, put 'observe' at the start of this statement" : copy);
    }
    return nullptr;
  }
  if (variable->type->faulty()) return nullptr;
  if (variable->frame != frames_.size() - 1) {
    fail(name.where, format("cannot change '{}', which is captured by value", text),
         "return the new value instead");
  } else if (variable->role == Role::Let) {
    fail(name.where, format("cannot change '{}', which is declared with 'let'", text),
         draws ? "declare it with 'var' to draw it anew, or write 'observe' to condition on it"
               : "declare it with 'var'");
  } else if (variable->role != Role::Var) {
    fail(name.where,
         format("cannot change '{}', which is {}", text,
                variable->role == Role::Parameter ? "an argument"
                : variable->role == Role::Loop    ? "the variable of a loop"
                                                  : "bound by a pattern"),
         draws ? "to condition on it, put 'observe' at the start of this statement" : copy);
  } else {
    return variable;
  }
  return nullptr;
}

Body::Place Body::place(Syntax syntax, Nodes& code, bool draws) {
  Place none{.type = types_.faulty};
  if (syntax.kind == ast::Kind::Name) {
    Variable* root = assignable(syntax, draws);
    return root != nullptr ? Place{root, syntax.text, {}, root->type} : none;
  }
  if (syntax.kind != ast::Kind::Member &&
      (syntax.kind != ast::Kind::Index || syntax[1].kind == ast::Kind::Range)) {
    fail(startOf(syntax), "only a variable, or an element or field of one, can be changed",
         draws ? "to condition on a value, put 'observe' at the start of this statement" : "");
    return none;
  }
  Place target = place(syntax[0], code, draws);
  if (syntax.kind == ast::Kind::Member) {
    const std::optional<Step> step = findMember(target.type, syntax, target.type);
    if (!step) return none;
    target.steps.push_back(*step);
    return target;
  }
  const bool isArray = requireArray(target.type, startOf(syntax), "be indexed");
  Variable* index = keep(expect(syntax[1], isArray ? types_.integer : types_.faulty, "an index"), code);
  if (!isArray) return none;
  target.steps.push_back({Step::Kind::Index, syntax.where, index});
  target.type = target.type->element();
  return target;
}

Node* Body::update(const Place& target, const Change& change, bool readsOld) {
  return assign(target.root, updated(read(target.root), target.steps, change, readsOld));
}

Node* Body::replaceField(Variable* fields, size_t index, Node* value) {
  Nodes parts;
  for (size_t at = 0; at < fields->type->parts.size(); ++at)
    parts.push_back(at == index ? value : field(read(fields), at));
  return tuple(fields->type, parts);
}

Node* Body::updated(Node* old, std::span<const Step> steps, const Change& change, bool readsOld) {
  if (steps.empty()) return change(old);
  const Step& step = steps.front();
  const auto inner = [&](Node* part) { return updated(part, steps.subspan(1), change, readsOld); };
  const auto located = [&](Node* node) {
    node->where = step.where;
    return node;
  };
  Nodes code;
  Variable* whole = keep(old, code);
  const Type type = whole->type;
  if (step.kind == Step::Kind::Field)
    return sequence(code, replaceField(whole, step.field, inner(field(read(whole), step.field))));
  if (step.kind == Step::Kind::SumField) {
    Variable* part = keep(inner(member(read(whole), step)), code);
    return sequence(code, byCase(whole, [&](size_t index) {
                      const std::vector<std::string>& names = program_.cases(type)[index].fieldNames;
                      Nodes arm;
                      Variable* fields = keep(caseFields(read(whole), index), arm);
                      Node* changed = replaceField(
                          fields, std::ranges::find(names, step.name) - names.begin(), read(part));
                      return sequence(arm, op(Code::Make, type, {changed}, int64_t(index)));
                    }));
  }
  // Only an element that holds references need be taken out.
  const Type element = type->element();
  const bool plain =
      element->isScalar() || (element->kind != TypeInfo::Array && element->kind != TypeInfo::Sum &&
                              std::ranges::all_of(element->parts, &TypeInfo::isScalar));
  if (plain || (steps.size() == 1 && !readsOld)) {
    Node* value = inner(located(load(read(whole), read(step.index))));
    return sequence(code, located(op(Code::Store, type, {read(whole), read(step.index), value})));
  }
  Variable* taken =
      keep(located(op(Code::Take, types_.tuple({type, element}), {read(whole), read(step.index)})), code);
  return sequence(code, located(op(Code::Store, type,
                                   {field(read(taken), 0), read(step.index), inner(field(read(taken), 1))})));
}

Node* Body::fitPlace(const Place& target, Node* value, Location where) {
  if (fits(value, target.type)) return coerce(value, target.type);
  const std::string subject = format("{}'{}'", target.steps.empty() ? "" : "this part of ", target.name);
  const bool narrows = widens(target.type, value->type);
  return fail(
      where, format("{} is {}, so it cannot hold {}", subject, nameOf(target.type), nameOf(value->type)),
      narrows && value->type->kind != TypeInfo::Optional
          ? "a variable keeps the type of its first value: start it with a real, such as 0.0 instead of 0"
          : suggestConversion(value->type, target.type));
}

// Assigns a computed value to a place, or to a tuple of them.
void Body::assignTo(Syntax target, Syntax source, Node* value, Nodes& code) {
  if (target.kind == ast::Kind::Name && target.text == "_") {
    code.push_back(settle(value));
  } else if (target.kind == ast::Kind::Tuple) {
    Variable* parts = keep(settle(value), code);
    if (parts->type->faulty()) return;
    if (parts->type->kind != TypeInfo::Tuple || parts->type->parts.size() != target.children.size()) {
      fail(startOf(source),
           format("this is {}, not a tuple of {}", nameOf(parts->type), target.children.size()));
      return;
    }
    for (size_t at = 0; at < target.children.size(); ++at)
      assignTo(target[at], source, field(read(parts), at), code);
  } else if (const Place found = place(target, code); found.root != nullptr) {
    code.push_back(update(found, [&](Node*) { return fitPlace(found, value, startOf(source)); }, false));
  }
}

Node* Body::assignment(Syntax syntax) {
  const bool draws = syntax.text == "~";
  const bool replaces = draws || syntax.text == "=";
  Nodes code;
  if (replaces &&
      (syntax[0].kind == ast::Kind::Tuple || (syntax[0].kind == ast::Kind::Name && syntax[0].text == "_"))) {
    assignTo(syntax[0], syntax[1], draws ? draw(syntax[1], {}, false) : expression(syntax[1]), code);
    return statements(code);
  }
  const Place target = place(syntax[0], code, draws);
  Node* given = draws ? draw(syntax[1], target.name, false) : expression(syntax[1], target.type);
  if (target.root == nullptr) return nothing();
  const Location where = startOf(syntax[1]);
  Variable* operand = keep(replaces ? fitPlace(target, given, where) : settle(given), code);
  const auto change = [&](Node* old) {
    if (replaces) return read(operand);
    Node* result = calculate(syntax.text.substr(0, 1), old, read(operand));
    return fitPlace(target, result, where);
  };
  code.push_back(update(target, change, !replaces));
  return statements(code);
}

Node* Body::changeArray(Syntax call) {
  const std::string& name = call[0].text;
  if (!takes(name, name == "pop" ? 1 : 2, call.children.size() - 1)) return faulty();
  Nodes code;
  Place target = place(call[1], code);
  const Type type = target.type;
  if (!requireArray(type, startOf(call[1]), format("be changed by '{}'", name))) {
    if (name != "pop") expression(call[2], types_.faulty);
    return faulty();
  }
  if (name == "push") {
    Variable* element =
        keep(expect(call[2], type->element(), format("an element of {}", nameOf(type))), code);
    code.push_back(update(target, [&](Node* old) { return op(Code::Push, type, {old, read(element)}); }));
    return statements(code);
  }
  Variable* index = name == "remove" ? keep(expect(call[2], types_.integer, "an index"), code) : nullptr;
  Variable* removed = nullptr;
  code.push_back(update(target, [&](Node* old) {
    Nodes steps;
    Variable* array = keep(old, steps);
    if (index != nullptr) {
      removed = keep(load(read(array), read(index)), steps);
      return sequence(steps, callLibrary("_removed", {read(array), read(index)}));
    }
    steps.push_back(
        when(test(Code::Eq, length(array), integer(0)), raise({string("cannot pop from an empty array")})));
    removed = keep(load(read(array), arithmetic(Code::WrapAdd, length(array), integer(-1))), steps);
    return sequence(steps, op(Code::Pop, type, {read(array)}));
  }));
  return sequence(code, read(removed));
}

}  // namespace shoal::frontend
