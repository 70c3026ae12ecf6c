// Literals, names, indices and fields.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

Type elementHint(Type hint) {
  return hint != nullptr && hint->kind == TypeInfo::Array ? hint->element() : nullptr;
}

}  // namespace

Node* Body::expression(Syntax syntax, Type hint) {
  const Nested nested(program_.depth);
  program_.enter(syntax.where);
  const At at(*this, syntax.where);
  while (hint != nullptr && hint->kind == TypeInfo::Optional) hint = hint->element();
  Node* node = expressionOfKind(syntax, hint);
  if (node->type->faulty() && inLibrary(where_)) fail(where_, "this has no type");
  return node;
}

Node* Body::expect(Syntax syntax, Type type, std::string_view subject) {
  Node* node = expression(syntax, type);
  return fits(node, type) ? coerce(node, type) : require(node, type, startOf(syntax), subject);
}

Type Body::resolve(Syntax type) {
  const Type resolved = program_.resolve(type, typeScope_);
  if (resolved->faulty() && inLibrary(type.where)) fail(type.where, "there is no such type");
  return resolved;
}

Node* Body::expressionOfKind(Syntax syntax, Type hint) {
  switch (syntax.kind) {
    case ast::Kind::Int:
    case ast::Kind::Real: return number(syntax, false);
    case ast::Kind::String: return string(syntax.text);
    case ast::Kind::Bool: return boolean(syntax.text == "true");
    case ast::Kind::None: return make(Kind::Zero, types_.optional(types_.hole));
    case ast::Kind::Name: return named(syntax, hint);
    case ast::Kind::Unary: return unary(syntax);
    case ast::Kind::Binary: return binary(syntax);
    case ast::Kind::Conditional: return conditional(syntax, hint);
    case ast::Kind::Call: return callExpression(syntax);
    case ast::Kind::Index: return indexed(syntax);
    case ast::Kind::Array: return arrayLiteral(syntax, hint);
    case ast::Kind::Comprehension: return comprehension(syntax, hint);
    case ast::Kind::Closure: return closureLiteral(syntax, hint);
    case ast::Kind::Infer: return inferLiteral(syntax, hint);
    case ast::Kind::Member: {
      Node* whole = value(syntax[0]);
      Type type = nullptr;
      const std::optional<Step> step = findMember(whole->type, syntax, type);
      return step ? member(whole, *step) : faulty();
    }
    default: return tupleLiteral(syntax, hint);
  }
}

Node* Body::number(Syntax literal, bool negative) {
  const std::string digits = (negative ? "-" : "") + literal.text;
  if (literal.kind == ast::Kind::Real) {
    const double parsed = std::strtod(digits.c_str(), nullptr);
    return std::isfinite(parsed)
               ? real(parsed)
               : fail(literal.where, "this number is too large for a real", "infinity is written inf");
  }
  int64_t parsed = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), parsed).ec == std::errc())
    return integer(parsed);
  return fail(literal.where, "this number is too large for an int", "add .0 to make it a real");
}

Variable* Body::declare(const std::string& name, Variable* variable) {
  variable->frame = frames_.size() - 1;
  if (name != "_") declared_.emplace_back(&locals_[name])->push_back(variable);
  return variable;
}

Variable* Body::findLocal(const std::string& name) {
  const auto found = locals_.find(name);
  return found != locals_.end() && !found->second.empty() ? found->second.back() : nullptr;
}

Node* Body::named(Syntax name, Type hint) {
  if (Variable* variable = findLocal(name.text)) {
    for (size_t frame = frames_.size() - 1; frame > variable->frame; --frame) {
      if (!frames_[frame].captured.insert(variable).second) break;
      frames_[frame].function->captures.push_back(variable);
    }
    return read(variable);
  }
  if (namesFunction(name, false)) return functionValue(name, hint);
  const Items items = program_.lookup(name.text, name.where);
  if (items.empty()) return unknownName(name);
  const ast::Item& item = *items.front();
  if (item.kind == ast::Item::Kind::Case) return callItems(items, {}, {});
  if (inLibrary(item.where)) {
    Body library(program_, {});
    library.frames_.push_back({frames_.back().function});
    return item.type != nullptr ? library.expect(*item.body, library.resolve(*item.type), item.name)
                                : library.value(*item.body);
  }
  Global& global = program_.global(&item, name.where);
  Node* node = make(Kind::Global, global.type);
  node->global = &global;
  return node;
}

Node* Body::unknownName(Syntax name) {
  if (name.text == "_") return fail(name.where, "'_' discards a value, and cannot be read");
  std::vector<std::string_view> known = program_.visibleNames();
  known.insert(known.end(), builtInNames().begin(), builtInNames().end());
  for (const auto& [local, variables] : locals_) {
    if (!variables.empty()) known.push_back(local);
  }
  const std::string hint = locals_.contains(name.text) ? "a variable ends with the block that declares it"
                                                       : suggestName(name.text, known);
  // Later uses are the same fault.
  locals_[name.text].push_back(program_.addVariable({types_.faulty, Role::Var}));
  return fail(name.where, format("unknown name '{}'", name.text), hint);
}

Node* Body::conditional(Syntax syntax, Type hint) {
  Node* condition = expect(syntax[0], types_.boolean, "a condition");
  const Nodes arms = {expression(syntax[1], hint), expression(syntax[2], hint)};
  size_t culprit = 0;
  const Type type = commonType(arms, culprit);
  if (type == nullptr) {
    return fail(startOf(syntax[2]),
                format("the two sides of ':' are {} and {}", nameOf(arms[0]->type), nameOf(arms[1]->type)),
                "they need one type");
  }
  return choose(condition, coerce(arms[0], type), coerce(arms[1], type));
}

Node* Body::arrayLiteral(Syntax syntax, Type hint) {
  Nodes elements;
  for (const ast::Node* element : syntax.children)
    elements.push_back(expression(*element, elementHint(hint)));
  size_t culprit = 0;
  const Type type = commonType(elements, culprit);
  if (type == nullptr) {
    return fail(startOf(syntax[culprit]),
                format("this element is {}, but the first is {}", nameOf(elements[culprit]->type),
                       nameOf(elements[0]->type)),
                "an array's elements have one type; a tuple (a, b) can mix them");
  }
  for (Node*& element : elements) element = coerce(element, type);
  return make(Kind::Array, types_.array(type), elements);
}

Node* Body::tupleLiteral(Syntax syntax, Type hint) {
  const bool isRecord = syntax.kind == ast::Kind::Record;
  const bool hinted = hint != nullptr && hint->kind == (isRecord ? TypeInfo::Record : TypeInfo::Tuple);
  Nodes fields;
  for (const ast::Node* part : syntax.children) {
    const size_t slot = hinted && isRecord ? hint->fieldNamed(part->text) : fields.size();
    fields.push_back(expression(isRecord ? (*part)[0] : *part,
                                hinted && slot < hint->parts.size() ? hint->parts[slot] : nullptr));
  }
  if (!isRecord) return tuple(fields);
  if (const ast::Node* repeated = firstRepeated(syntax.children)) {
    return fail(repeated->where, format("the field '{}' appears twice", repeated->text));
  }
  Node* record = make(Kind::Tuple, types_.record(textsOf(syntax.children), typesOf(fields)), fields);
  for (const ast::Node* part : syntax.children) record->slots.push_back(record->type->fieldNamed(part->text));
  return record;
}

Node* Body::comprehension(Syntax syntax, Type hint) {
  const Scope scope(*this);
  Iteration iteration = iterate(syntax[0], syntax[1]);
  frames_.back().loops.push_back(false);
  Node* condition =
      syntax.children[2] != nullptr ? expect(syntax[2], types_.boolean, "a condition") : nullptr;
  Node* element = expression(syntax[3], elementHint(hint));
  frames_.back().loops.pop_back();
  return sequence(iteration.before, collect(condition != nullptr ? integer(0) : iteration.room, element,
                                            condition, iteration.loop));
}

bool Body::requireArray(Type type, Location where, std::string_view action) {
  if (type->kind == TypeInfo::Array || type->faulty()) return !type->faulty();
  const std::string hint = type->kind == TypeInfo::Tuple      ? "a tuple's fields are t.0, t.1 and so on"
                           : type->isMap()                    ? "use get, insert, keys or values"
                           : type->kind == TypeInfo::Optional ? suggestConversion(type, type->element())
                           : type == types_.integer && action.starts_with("be looped")
                               ? "a range is written 0..n"
                               : "";
  fail(where, format("only an array can {}, and this is {}", action, nameOf(type)), hint);
  return false;
}

Node* Body::indexed(Syntax syntax) {
  Node* array = value(syntax[0]);
  const bool isArray = requireArray(array->type, startOf(syntax), "be indexed");
  if (syntax[1].kind != ast::Kind::Range) {
    Node* index = isArray ? expect(syntax[1], types_.integer, "an index") : value(syntax[1]);
    return isArray ? load(array, index) : faulty();
  }
  Node* low = expect(syntax[1][0], types_.integer, "an index");
  Node* high = expect(syntax[1][1], types_.integer, "an index");
  if (syntax[1].text == "..=") high = arithmetic(Code::Add, high, integer(1));
  return isArray ? callLibrary("_slice", {array, low, high}) : faulty();
}

std::optional<Body::Step> Body::findMember(Type type, Syntax member, Type& result) {
  const std::string& name = member.text;
  Step step{.kind = Step::Kind::Field, .where = member.where, .field = type->parts.size(), .name = name};
  std::string hint;
  if (type->kind == TypeInfo::Tuple) {
    std::from_chars(name.data(), name.data() + name.size(), step.field);
    hint = "a tuple's fields count from 0";
  } else if (type->kind == TypeInfo::Record) {
    step.field = type->fieldNamed(name);
    hint = step.field < type->parts.size() ? "" : suggestAmong(name, type->names, "fields");
  } else if (type->kind == TypeInfo::Sum && (inLibrary(member.where) || !type->isMap())) {
    const std::vector<Case>& cases = program_.cases(type);
    Types found;
    for (const Case& each : cases) {
      if (each.fields->faulty()) return {};
      const size_t index = std::ranges::find(each.fieldNames, name) - each.fieldNames.begin();
      if (index < each.fieldNames.size()) {
        found.push_back(each.fields->parts[index]);
      } else {
        hint = format("the case '{}' lacks it; tell the cases apart with 'match'", each.name);
      }
    }
    if (found.empty()) hint = suggestAmong(name, cases.front().fieldNames, "fields");
    if (found.size() == cases.size()) {
      result = found.front();
      step.kind = Step::Kind::SumField;
      if (size_t(std::ranges::count(found, result)) == found.size()) return step;
      hint = "its type differs between the cases; tell them apart with 'match'";
    }
  } else if (type->kind == TypeInfo::Optional) {
    hint = suggestConversion(type, type->element());
  } else if (type->kind == TypeInfo::Array) {
    const Type row = type->element();
    hint = row->kind == TypeInfo::Record && row->fieldNamed(name) < row->parts.size()
               ? format("take it from each element: [row.{} for row in ...]", name)
               : "functions are written before their argument, as in len(xs)";
  }
  if (step.field < type->parts.size()) {
    result = type->parts[step.field];
    return step;
  }
  if (!type->faulty()) fail(member.where, format("{} has no field '{}'", nameOf(type), name), hint);
  return {};
}

Node* Body::member(Node* value, const Step& step) {
  if (step.kind == Step::Kind::Field) return field(value, step.field);
  Nodes code;
  Variable* sum = keep(value, code);
  return sequence(code, byCase(sum, [&](size_t index) {
                    const std::vector<std::string>& names = program_.cases(sum->type)[index].fieldNames;
                    return field(caseFields(read(sum), index),
                                 std::ranges::find(names, step.name) - names.begin());
                  }));
}

}  // namespace shoal::frontend
