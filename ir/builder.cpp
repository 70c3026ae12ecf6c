#include "ir/builder.h"

namespace shoal::ir {

Value* Builder::value(Code code, Values operands, Type type, int64_t integer) {
  Op* op = add(code, std::move(operands), {type});
  op->integer = integer;
  return op->result();
}

Value* Builder::apply(Code code, Values operands) {
  const std::optional<Types> results = resultsBySignature(module, code, typesOf(operands));
  if (!results) throw std::logic_error("ill-typed operands for " + std::string(info(code).name));
  return add(code, std::move(operands), *results)->result();
}

Value* Builder::real(double number) {
  Value* constant = zero(module.realType());
  constant->def->real = number;
  return constant;
}

Value* Builder::string(std::string text) {
  Value* constant = value(Code::Const, {}, module.stringType());
  constant->def->text = std::move(text);
  return constant;
}

Value* Builder::zero(Type type) { return value(type->isReference() ? Code::Null : Code::Const, {}, type); }

Op* Builder::call(Function* callee, Values arguments) {
  Op* op = add(Code::Call, std::move(arguments), callee->results);
  op->callee = callee;
  return op;
}

Op* Builder::branch(Value* condition, const Types& results) {
  Op* op = add(Code::If, {condition}, results);
  op->regions.resize(2);
  return op;
}

Op* Builder::block(const Types& results) {
  Op* op = add(Code::Block, {}, results);
  op->regions.resize(1);
  return op;
}

Op* Builder::loop(const Values& initial, const Types& results) {
  Op* op = add(Code::Loop, initial, results);
  Region& body = op->regions.emplace_back();
  for (const Value* value : initial) body.arguments.push_back(module.newValue(value->type));
  return op;
}

void Builder::when(Value* condition, const std::function<void(Builder&)>& fill) {
  Op* test = branch(condition, {});
  Builder arm = inside(test);
  fill(arm);
  if (!arm.ended()) arm.exit(test);
  inside(test, 1).exit(test);
}

void Builder::forEachCase(Value* object, const std::vector<int64_t>& cases,
                          const std::function<void(Builder&, int64_t, Values)>& fill) {
  if (cases.empty()) add(Code::Unreachable);
  Value* tag = cases.size() > 1 ? value(Code::Tag, {object}, module.intType()) : nullptr;
  for (const int64_t index : cases) {
    const auto unpack = [&](Builder& arm) {
      Op* fields = arm.add(Code::Fields, {object}, object->type->cases[index].fields);
      fields->integer = index;
      fill(arm, index, fields->results);
    };
    if (index == cases.back()) return unpack(*this);
    when(apply(Code::Eq, {tag, integer(index)}), unpack);
  }
}

Values Builder::countTo(Value* bound, const Values& carried,
                        const std::function<Values(Builder&, Value*, const Values&)>& body) {
  Values values{integer(0)};
  values.insert(values.end(), carried.begin(), carried.end());
  Op* counting = loop(values, typesOf(carried));
  Builder in = inside(counting);
  const Values& arguments = counting->regions[0].arguments;
  const Values current(arguments.begin() + 1, arguments.end());
  Op* test = in.branch(in.apply(Code::Lt, {arguments[0], bound}), {});
  in.inside(test).exit(test);
  in.inside(test, 1).exit(counting, current);
  values = body(in, arguments[0], current);
  values.insert(values.begin(), in.apply(Code::WrapAdd, {arguments[0], in.integer(1)}));
  in.add(Code::Next, values);
  return counting->results;
}

void Builder::checkIndex(Value* index, Value* length) {
  const auto fail = [&](Builder& arm) {
    arm.add(Code::Raise,
            {arm.string("index "), index, arm.string(" is out of range for an array of length "), length});
  };
  when(apply(Code::Not,
             {apply(Code::And, {apply(Code::Le, {integer(0), index}), apply(Code::Lt, {index, length})})}),
       fail);
}

void takeResults(Op* op, const Values& results) {
  op->results = results;
  for (Value* result : results) result->def = op;
}

}  // namespace shoal::ir
