// How forms are held, and their arithmetic.
#include "passes/marginalize/forms.h"

#include "ir/structure.h"

namespace shoal::passes::conjugate {

using namespace ir;
using Tier = Group::Tier;

namespace {

// A quiet NaN that no arithmetic makes.
constexpr int64_t kBoxTag = 0x7FFB'5A00'0000'0000;
constexpr int64_t kHandleMask = 0xFF'FFFF'FFFF;

// It counts the arrays around the NaN, so that an array that begins with a box is not taken for one.
int64_t tagOf(Type type) {
  return type->kind == TypeInfo::Array ? tagOf(type->element[0]) + kHandleMask + 1 : kBoxTag;
}

bool isReal(const Value* value) { return value->type->kind == TypeInfo::Real; }

struct Layout {
  bool offset = true, coefficient = false, handle = false;
};

Layout layoutOf(const Flow& flow, const Groups& groups, Type type, Slot slot) {
  if (slotCount(type) == 0 || !flow.kind(slot)) return {};
  const bool numbers = flow[slot].mixed || flow[slot].transformed;
  return {numbers, type->kind == TypeInfo::Real ? numbers : flow[slot].transformed,
          flow[slot].mixed || groups[groups.of(slot)].tier != Tier::Single};
}

}  // namespace

Types Forms::leafTypes(Type type, Slot slot) const {
  const Layout layout = layoutOf(flow_, groups_, type, slot);
  Types types(layout.offset ? 1 : 0, type);
  if (layout.coefficient) types.push_back(code_.module.realType());
  if (layout.handle) types.push_back(code_.module.intType());
  return types;
}

Values Forms::leaves(const Form& form) const {
  const Layout layout = layoutOf(flow_, groups_, form.value->type, form.slot);
  Values values;
  if (layout.offset) values.push_back(form.value);
  if (layout.coefficient) values.push_back(form.coefficient);
  if (layout.handle) values.push_back(form.handle);
  return values;
}

Form Forms::fromLeaves(Type type, Slot slot, Values::const_iterator& leaf) {
  if (slotCount(type) == 0) return {*leaf++};
  if (!flow_.kind(slot)) return {*leaf++, slot};
  const Layout layout = layoutOf(flow_, groups_, type, slot);
  Form form = variable(type, slot, code_.integer(1));
  if (layout.offset) form.value = *leaf++;
  if (layout.coefficient) form.coefficient = *leaf++;
  if (layout.handle) form.handle = *leaf++;
  return form;
}

Form Forms::variable(Type type, Slot slot, Value* handle) {
  return {code_.zero(type), slot, code_.real(1), handle};
}

Values Forms::parts(const Form& form) {
  if (form.handle) return {form.value, form.coefficient, form.handle};
  return {form.value, code_.real(0), code_.integer(0)};
}

Value* Forms::boxOf(Value* handle, Type type) {
  Value* box = code_.apply(Code::FromBits, {code_.apply(Code::Or, {handle, code_.integer(tagOf(type))})});
  while (box->type != type) box = code_.arrayOf({box});
  return box;
}

Value* Forms::box(const Form& form) {
  if (!form.handle || (constantOf(form.handle) == 0 && definedBy(form.value, Code::Const))) return form.value;
  const GroupId id = groups_.of(form.slot);
  const auto boxed = [&](Value* handle) { return Values{boxOf(handle, form.value->type)}; };
  const auto concrete = [&] {
    // A varying number among the boxes would make the handles vary, and with them the whole graph.
    if (groups_[id].tier != Tier::Graph || groups_.isPath(form.slot)) return Values{form.value};
    return boxed(store_.change(id, "constant", {form.value})[0]);
  };
  const auto symbolic = [&] {
    if (groups_[id].aliased) return boxed(store_.addAlias(id, parts(form)));
    const bool isBare =
        !flow_[form.slot].transformed || (isConstant(form.value, 0) && isConstant(form.coefficient, 1));
    return boxed(isBare ? form.handle : store_.change(id, "alias", parts(form))[0]);
  };
  return code_.choose(isConcrete(form), concrete, symbolic)[0];
}

Value* Forms::isConcrete(const Form& form) {
  if (const std::optional<int64_t> handle = constantOf(form.handle)) return code_.boolean(*handle == 0);
  return flow_[form.slot].mixed ? code_.isZero(form.handle) : code_.boolean(false);
}

Value* Forms::handleIn(Value* stored, int64_t tag) {
  if (!isReal(stored))
    return code_.choose(
        code_.isZero(code_.length(stored)), [&] { return Values{code_.integer(0)}; },
        [&] { return Values{handleIn(code_.load(stored, code_.integer(0))[0], tag)}; })[0];
  Value* payload = code_.apply(Code::Xor, {code_.apply(Code::RealBits, {stored}), code_.integer(tag)});
  Value* isBox = code_.isZero(code_.apply(Code::And, {payload, code_.integer(~kHandleMask)}));
  return code_.apply(Code::Select, {isBox, payload, code_.integer(0)});
}

Form Forms::unbox(Value* stored, Slot slot) {
  if (slotCount(stored->type) == 0) return {stored};
  if (!flow_.kind(slot)) return {stored, slot};
  Value* index = handleIn(stored, tagOf(stored->type));
  Form form = variable(stored->type, slot, index);
  const GroupId id = groups_.of(slot);
  if (groups_.isPath(slot)) {
    realised.insert(id);
    return {store_.change(id, "redeem", {index, stored, unitOf(id)})[0], slot};
  }
  if (groups_[id].aliased) {
    const Values alias = store_.readAlias(id, index);
    form = {isReal(stored) ? alias[0] : form.value, slot, alias[1], alias[2]};
  }
  if (!flow_[slot].mixed) return form;
  const Values numbers = code_.choose(
      code_.isZero(index), [&] { return Values{stored, code_.real(0)}; },
      [&] { return Values{form.value, form.coefficient}; });
  return {numbers[0], slot, numbers[1], form.handle};
}

Form Forms::sum(const Op& op, const Form& left, const Form& right) {
  const Slot slot = flow_.of(op.result());
  Value* offset = code_.apply(op.code, {left.value, right.value});
  if (!right.handle) return {offset, slot, left.coefficient, left.handle};
  Value* coefficient = op.code == Code::Sub ? code_.apply(Code::Neg, {right.coefficient}) : right.coefficient;
  if (!left.handle) return {offset, slot, coefficient, right.handle};
  const GroupId id = groups_.of(slot);
  if (groups_[id].tier == Tier::Single)
    return {offset, slot, code_.apply(Code::Add, {left.coefficient, coefficient}),
            code_.apply(Code::Or, {left.handle, right.handle})};
  const Values term = store_.change(id, "sum", {left.coefficient, left.handle, coefficient, right.handle});
  return {offset, slot, term[0], term[1]};
}

// Any other operation acts on the offset and the coefficient alike, since a gamma's form uses only one of
// them.
Form Forms::compute(const Op& op, const std::vector<Form>& operands) {
  if (op.code == Code::Add || op.code == Code::Sub) return sum(op, operands[0], operands[1]);
  if (op.code == Code::Mul && op.operands[0] == op.operands[1]) {
    const auto square = [&](Value* part) { return code_.apply(Code::Mul, {part, part}); };
    return {square(operands[0].value), flow_.of(op.result()), square(operands[0].coefficient),
            operands[0].handle};
  }
  const size_t at = operands[0].handle ? 0 : 1;
  const Form& form = operands[at];
  const auto applied = [&](Value* part) {
    Values values;
    for (const Form& operand : operands) values.push_back(operand.value);
    values[at] = part;
    return code_.apply(op.code, values);
  };
  const bool hasOffset =
      flow_[form.slot].mixed || (flow_.kind(form.slot) == kGaussian && !isConstant(form.value, 0));
  return {hasOffset ? applied(form.value) : form.value, flow_.of(op.result()), applied(form.coefficient),
          form.handle};
}

}  // namespace shoal::passes::conjugate
