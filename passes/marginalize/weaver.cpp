#include "passes/marginalize/weaver.h"

#include <algorithm>

#include "ir/structure.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

// Of the last values, keeps those that are marked.
void keepLast(Values& values, const std::vector<bool>& kept) {
  const size_t first = values.size() - kept.size();
  size_t count = first;
  for (size_t i = 0; i < kept.size(); ++i)
    if (kept[i]) values[count++] = values[first + i];
  values.resize(count);
}

Value* fromLast(const Values& values, size_t count, size_t i) { return values[values.size() - count + i]; }

}  // namespace

Op* Weaver::open(Code code, const Values& operands) {
  Op* op = code == Code::If     ? branch(operands[0], {})
           : code == Code::Loop ? loop(operands + state, {})
                                : block({});
  outside_[op] = {&region(), state};
  return op;
}

Values Weaver::enter(Op* op, size_t region) {
  moveTo(op->regions[region]);
  state = outside_.at(op).state;
  if (op->code != Code::Loop) return {};
  const Values& arguments = op->regions[0].arguments;
  const auto own = arguments.end() - ptrdiff_t(state.size());
  state.assign(own, arguments.end());
  return {arguments.begin(), own};
}

void Weaver::dropUnchangedArguments(Op* loop, const Values& before) {
  Region& body = loop->regions[0];
  Op* next = nextOf(*loop);
  std::vector<bool> changes(before.size());
  Substitution fixed;
  for (size_t i = 0; i < before.size(); ++i) {
    const Value* argument = fromLast(body.arguments, before.size(), i);
    changes[i] = next && fromLast(next->operands, before.size(), i) != argument;
    if (!changes[i]) fixed[argument] = before[i];
  }
  keepLast(loop->operands, changes);
  keepLast(body.arguments, changes);
  if (next) keepLast(next->operands, changes);
  substitute(body, fixed);
}

Values Weaver::close(Op* op, const Types& results) {
  const Outside outside = std::move(outside_.extract(op).mapped());
  moveTo(*outside.region);
  state = outside.state;
  if (op->code == Code::Loop) dropUnchangedArguments(op, state);

  Values own;
  for (const Type type : results) own.push_back(module.newValue(type));
  Values all = own;
  const Ops exits = exitsTo(op);
  std::vector<bool> changes(state.size());
  for (size_t i = 0; i < state.size(); ++i) {
    changes[i] = std::ranges::any_of(
        exits, [&](const Op* exit) { return fromLast(exit->operands, state.size(), i) != state[i]; });
    if (changes[i]) state[i] = all.emplace_back(module.newValue(state[i]->type));
  }
  for (Op* exit : exits) keepLast(exit->operands, changes);
  takeResults(op, all);
  return own;
}

Values Weaver::choose(Value* condition, const Arm& yes, const Arm& no) {
  if (const std::optional<int64_t> truth = constantOf(condition)) return *truth ? yes() : no();
  Op* op = open(Code::If, {condition});
  enter(op, 0);
  const Values values = yes();
  leave(op, values);
  enter(op, 1);
  leave(op, no());
  return close(op, typesOf(values));
}

Values Weaver::repeat(Value* count, const Values& initial, const Body& body) {
  Op* op = open(Code::Loop, Values{integer(0)} + initial);
  Values carried = enter(op, 0);
  Value* index = carried[0];
  carried.erase(carried.begin());
  Op* test = branch(apply(Code::Lt, {index, count}), {});
  inside(test, 0).exit(test);
  inside(test, 1).exit(op, carried + state);
  const Values after = body(index, carried);
  next(Values{apply(Code::WrapAdd, {index, integer(1)})} + after);
  return close(op, typesOf(initial));
}

Value* Weaver::length(Value* array) { return value(Code::Length, {array}, module.intType(), 1); }

Values Weaver::load(Value* array, Value* index) {
  return add(Code::Load, {array, index}, array->type->element)->results;
}

Value* Weaver::push(Value* array, const Values& element) {
  return value(Code::Push, Values{array} + element, array->type);
}

Value* Weaver::arrayOf(const Values& element) {
  return value(Code::ArrayOf, element, module.arrayOf(typesOf(element)), 1);
}

Value* Weaver::emptyArray(Type type, Value* room) { return value(Code::Reserve, {room}, type); }

}  // namespace shoal::passes::conjugate
