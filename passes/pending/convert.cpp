#include "passes/pending/convert.h"

#include <numeric>

namespace shoal::passes::pending {

using namespace ir;

Type Converter::typeOf(Type type, const Hold& hold) {
  if (hold.kind != Hold::Parts) return hold.kind == Hold::Cell ? module_.intType() : type;
  if (type->kind == TypeInfo::Array) {
    Types element = type->element;
    for (size_t i = 0; i < element.size(); ++i) element[i] = typeOf(element[i], hold.elements[i]);
    return module_.arrayOf(element);
  }
  if (const auto known = sums_.find(type); known != sums_.end()) return known->second;
  TypeInfo* twin = module_.addSum(type->name);
  sums_[type] = twin;
  twin->cases = type->cases;
  for (size_t index = 0; index < twin->cases.size(); ++index)
    for (size_t i = 0; Type & field : twin->cases[index].fields)
      field = typeOf(field, plan_.ofField(type, int64_t(index), i++));
  return twin;
}

Value* Converter::remake(Builder& out, Values fields, Type sum, int64_t index, bool toParts) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Hold held = plan_.ofField(sum, index, i);
    fields[i] = convert(out, fields[i], sum->cases[index].fields[i], toParts ? Hold{} : held,
                        toParts ? held : Hold{});
  }
  return out.value(Code::Make, fields, toParts ? typeOf(sum, {Hold::Parts}) : sum, index);
}

Function* Converter::sumConverter(Type sum, bool toParts) {
  Function*& function = converters_[{sum, toParts}];
  if (function) return function;
  const Type twin = typeOf(sum, {Hold::Parts});
  functions.push_back(function =
                          module_.addFunction("convert", {toParts ? sum : twin}, {toParts ? twin : sum}));
  Builder out(module_, function->body);
  Op* block = out.block(function->results);
  std::vector<int64_t> cases(sum->cases.size());
  std::iota(cases.begin(), cases.end(), 0);
  out.inside(block).forEachCase(function->parameters()[0], cases,
                                [&](Builder& arm, int64_t index, Values fields) {
                                  arm.exit(block, {remake(arm, std::move(fields), sum, index, toParts)});
                                });
  out.add(Code::Return, block->results);
  return function;
}

Value* Converter::convert(Builder& out, Value* value, Type type, const Hold& from, const Hold& to) {
  if (from == to) return value;
  if (from.kind == Hold::Cell) return convert(out, cells_.read(out, value, type), type, {}, to);
  if (to.kind == Hold::Cell) return cells_.box(out, convert(out, value, type, from, {}));
  if (type->kind == TypeInfo::Sum) {
    // A call of a recursion would make the tables vary.
    const Op* make = to.kind == Hold::Parts ? definedBy(value, Code::Make) : nullptr;
    if (make) return remake(out, make->operands, type, make->integer, true);
    return out.call(sumConverter(type, to.kind == Hold::Parts), {value})->result();
  }
  Value* length = out.value(Code::Length, {value}, module_.intType(), 1);
  const auto convertElement = [&](Builder& body, Value* index, const Values& built) {
    Values operands = body.add(Code::Load, {value, index}, value->type->element)->results;
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i] = convert(body, operands[i], type->element[i], from.element(i), to.element(i));
    operands.insert(operands.begin(), built[0]);
    return Values{body.value(Code::Push, operands, built[0]->type)};
  };
  return out.countTo(length, {out.value(Code::Reserve, {length}, typeOf(type, to))}, convertElement)[0];
}

}  // namespace shoal::passes::pending
