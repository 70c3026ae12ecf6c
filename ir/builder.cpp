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

Values Builder::fields(Value* object, int64_t index) {
  Op* op = add(Code::Fields, {object}, object->type->cases[index].fields);
  op->integer = index;
  return op->results;
}

void Builder::forEachCase(Value* object, const std::vector<int64_t>& cases,
                          const std::function<void(Builder&, int64_t, Values)>& fill) {
  if (cases.empty()) add(Code::Unreachable);
  Value* tag = cases.size() > 1 ? value(Code::Tag, {object}, module.intType()) : nullptr;
  for (const int64_t index : cases) {
    const auto unpack = [&](Builder& arm) { fill(arm, index, arm.fields(object, index)); };
    if (index == cases.back()) return unpack(*this);
    when(apply(Code::Eq, {tag, integer(index)}), unpack);
  }
}

Op* emitRange(Builder& out, Value* from, Value* bound, Values variables,
              const std::function<Values(Builder&, Value*, Values)>& body) {
  variables.push_back(from);
  Op* loop = out.loop(variables, typesOf(variables));
  const Values arguments = loop->regions[0].arguments;
  Builder inside = out.inside(loop);
  Op* test = inside.branch(inside.apply(Code::Lt, {arguments.back(), bound}), {});
  inside.inside(test).exit(test);
  inside.inside(test, 1).exit(loop, arguments);
  Values next = body(inside, arguments.back(), {arguments.begin(), arguments.end() - 1});
  next.push_back(inside.apply(Code::WrapAdd, {arguments.back(), inside.integer(1)}));
  inside.add(Code::Next, next);
  return loop;
}

Values Builder::countTo(Value* bound, const Values& carried,
                        const std::function<Values(Builder&, Value*, const Values&)>& body) {
  const Values& results = emitRange(*this, integer(0), bound, carried, body)->results;
  return {results.begin(), results.end() - 1};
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
