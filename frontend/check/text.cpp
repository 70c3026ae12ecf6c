// The text of a value, for `str`, `print` and messages. The pieces of a compound are gathered in one array
// and joined once, so that the time is linear however deep the value is.
#include "frontend/check/operations.h"

namespace shoal::frontend {
namespace {

bool isCompound(Type type) {
  return type->kind == TypeInfo::Array || type->kind == TypeInfo::Optional || type->kind == TypeInfo::Tuple ||
         type->kind == TypeInfo::Record || type->kind == TypeInfo::Sum;
}

}  // namespace

Node* Operations::join(std::span<Node* const> strings) {
  if (strings.size() <= 1) return strings.empty() ? string("") : strings.front();
  const size_t half = strings.size() / 2;
  return native("string_join", types_.string, {join(strings.first(half)), join(strings.subspan(half))});
}

Nodes Operations::messageParts(const Nodes& values) {
  Nodes parts;
  for (Node* value : values) parts.push_back(value->type->isScalar() ? value : text(value));
  return parts;
}

Node* Operations::text(Node* value) {
  switch (value->type->kind) {
    case TypeInfo::Faulty:
    case TypeInfo::String: return value;
    case TypeInfo::Int: return native("int_text", types_.string, {value});
    case TypeInfo::Real: return native("real_text", types_.string, {value});
    case TypeInfo::Bool: return choose(value, string("true"), string("false"));
    default: break;
  }
  if (!isCompound(value->type)) return sequence({value}, string("<" + nameOf(value->type) + ">"));
  const auto write = [&](Function& function) {
    function.hint = ir::Function::Hint::Lanewise;
    Nodes code;
    Variable* pieces = keep(op(Code::Reserve, types_.array(types_.string), {integer(8)}), code);
    code.push_back(addText(pieces, read(function.parameters.front())));
    return sequence(code, native("string_join_all", types_.string, {read(pieces)}));
  };
  return call(derive("text", {value->type}, types_.string, write), {value});
}

Node* Operations::addText(Variable* pieces, Node* value) {
  if (!isCompound(value->type))
    return assign(pieces, op(Code::Push, pieces->type, {read(pieces), text(value)}));
  const auto write = [&](Function& function) {
    function.hint = ir::Function::Hint::Lanewise;
    Nodes code;
    Variable* more = keep(read(function.parameters[0]), code);
    code.push_back(addParts(more, function.parameters[1]));
    return sequence(code, read(more));
  };
  return assign(pieces, call(derive("text.add", {pieces->type, value->type}, pieces->type, write),
                             {read(pieces), value}));
}

Node* Operations::addQuoted(Variable* pieces, Node* value) {
  return addText(pieces,
                 value->type == types_.string ? join(Nodes{string("\""), value, string("\"")}) : value);
}

Node* Operations::addFields(Variable* pieces, Node* fields, std::string open, const std::string& close) {
  const Type type = fields->type;
  Nodes code;
  Variable* kept = keep(fields, code);
  for (size_t at = 0; at < type->parts.size(); ++at) {
    const size_t index = type->kind == TypeInfo::Record ? type->written[at] : at;
    if (type->kind == TypeInfo::Record) open += type->names[index] + ": ";
    code.push_back(addText(pieces, string(std::exchange(open, ", "))));
    code.push_back(addQuoted(pieces, field(read(kept), index)));
  }
  code.push_back(addText(pieces, string(type->parts.empty() ? open + close : close)));
  return statements(code);
}

Node* Operations::addParts(Variable* pieces, Variable* value) {
  const Type type = value->type;
  const auto add = [&](const std::string& literal) { return addText(pieces, string(literal)); };
  switch (type->kind) {
    case TypeInfo::Optional: return choose(isPresent(value), addText(pieces, content(value)), add("none"));
    case TypeInfo::Tuple: return addFields(pieces, read(value), "(", ")");
    case TypeInfo::Record: return addFields(pieces, read(value), "{ ", " }");
    case TypeInfo::Sum:
      if (type->isMap()) {
        return addFields(pieces,
                         tuple({callLibrary("keys", {read(value)}), callLibrary("values", {read(value)})}),
                         "Map(", ")");
      }
      return byCase(value, [&](size_t index) {
        const Case& each = program_.cases(type)[index];
        return each.fields->isUnit()
                   ? add(each.name)
                   : addFields(pieces, caseFields(read(value), index), each.name + "(", ")");
      });
    default: break;
  }
  Node* elements = forEachIndex(length(value), [&](Variable* index) {
    return statements({when(test(Code::Lt, integer(0), read(index)), add(", ")),
                       addQuoted(pieces, load(read(value), read(index)))});
  });
  return statements({add("["), elements, add("]")});
}

}  // namespace shoal::frontend
