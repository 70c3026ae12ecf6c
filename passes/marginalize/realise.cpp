// The part of Forms that turns symbolic values into concrete ones, and that looks for them inside arrays.
#include <algorithm>

#include "passes/marginalize/forms.h"

namespace shoal::passes::conjugate {

using namespace ir;
using Tier = Group::Tier;

namespace {

constexpr int64_t kLongestState = 48;
constexpr int64_t kMostStateRows = 6;
constexpr int64_t kEndOfPath = 2;

}  // namespace

Value* Forms::power(Kinds kind, Value* variable) {
  if (kind & (kRootGamma | kInverseRootGamma)) variable = code_.apply(Code::Sqrt, {variable});
  return kind & (kInverseGamma | kInverseRootGamma) ? code_.apply(Code::Div, {code_.real(1), variable})
                                                    : variable;
}

// The variable's value. It is drawn unless it has been already, or the handle is 0.
Value* Forms::realiseBelief(GroupId id, Value* handle, bool mixed) {
  const Group& group = groups_[id];
  realised.insert(id);
  Value* unit = group.scale == kNoGroup
                    ? code_.real(1)
                    : power(kInverseRootGamma, realiseBelief(group.scale, code_.integer(1), false));
  if (group.tier == Tier::Graph) return store_.change(id, "_graph_realise", {handle, unit})[0];

  const Values before = store_.read(id, handle);
  Value* skips = mixed ? code_.isZero(handle) : code_.boolean(false);
  if (!group.isGaussian()) skips = code_.apply(Code::Or, {skips, before.back()});
  const Values after = code_.choose(
      skips, [&] { return Values(before); },
      [&] {
        if (group.isGaussian())
          return store_.call(group.prior().realise, before + Values{unit}) + Values{code_.real(0)};
        Values belief(before.begin(), before.end() - 1);
        belief.back() = store_.call(group.prior().realise, belief)[0];
        return belief + Values{code_.boolean(true)};
      });
  store_.write(id, handle, after);
  return after[after.size() - 2];
}

Value* Forms::valueGiven(const Form& form, Value* variable) {
  const Kinds kind = flow_.kind(form.slot);
  return code_.choose(
      isConcrete(form), [&] { return Values{form.value}; },
      [&] {
        if (!(kind & (kGaussian | kAnyGamma))) return Values{variable};
        Value* product = code_.apply(Code::Mul, {form.coefficient, power(kind, variable)});
        return Values{kind == kGaussian ? code_.apply(Code::Add, {form.value, product}) : product};
      })[0];
}

// The last parameter of a Dirichlet or an inverse Wishart passes the checks that its draws do.
Value* Forms::standIn(const Form& form) {
  if (form.value->type->kind == TypeInfo::Real) return valueGiven(form, code_.real(1));
  const Values belief = store_.read(groups_.of(form.slot), form.handle);
  return valueGiven(form, belief[belief.size() - 2]);
}

bool Forms::holdsBoxes(const Form& form, const std::function<bool(Slot)>& test) const {
  for (int i = 1; form.slot != kNoSlot && i < slotCount(form.value->type); ++i)
    if (flow_.kind(form.slot + i) && test(form.slot + i)) return true;
  return false;
}

Form Forms::settle(const Form& form, const std::function<Fate(int)>& fate) {
  Form result = form;
  if (holdsBoxes(form, [&](Slot slot) { return fate(slot - form.slot) != Fate::Keep; })) {
    Value* count = code_.length(form.value);
    const auto settleElement = [&](Value* index, const Values& built) {
      Values element = code_.load(form.value, index);
      for (int first = 1; Value * &leaf : element) {
        const int width = slotCount(leaf->type);
        const auto inner = [&](int i) { return fate(first + i); };
        bool changes = false;
        for (int i = 0; i < width; ++i)
          changes |= flow_.kind(form.slot + first + i) && inner(i) != Fate::Keep;
        if (changes) leaf = box(settle(unbox(leaf, form.slot + first), inner));
        first += width;
      }
      return Values{code_.push(built[0], element)};
    };
    result.value = code_.repeat(count, {code_.emptyArray(form.value->type, count)}, settleElement)[0];
  }
  if (!form.handle || fate(0) == Fate::Keep) return result;
  if (fate(0) == Fate::StandIn) return {standIn(result), form.slot};
  Value* variable = realiseBelief(groups_.of(form.slot), form.handle, flow_[form.slot].mixed);
  return {valueGiven(result, variable), form.slot};
}

Form Forms::adapt(const Form& form, Slot to) {
  if (slotCount(form.value->type) == 0) return form;
  Form result = settle(form, [&](int i) {
    return to != kNoSlot && flow_.kind(to + i) == flow_.kind(form.slot + i) ? Fate::Keep : Fate::Realise;
  });
  result.slot = to;
  if (flow_.kind(to) && !result.handle) return {result.value, to, code_.real(0), code_.integer(0)};
  return result;
}

Form Forms::realiseOuter(const Form& form) {
  return settle(form, [](int i) { return i == 0 ? Fate::Realise : Fate::Keep; });
}

Value* Forms::gather(const Form& form, GroupId id, bool present, Value* handles) {
  if (form.handle && groups_.of(form.slot) == id) return code_.push(handles, {form.handle});
  if (!holdsBoxes(form, [&](Slot slot) { return groups_.of(slot) == id; })) return handles;
  Value* length = code_.length(form.value);
  Value* count = length;
  if (present) {
    const bool isFlat = std::ranges::none_of(form.value->type->element, &TypeInfo::isReference);
    Value* isShort = code_.apply(Code::Le, {length, code_.integer(isFlat ? kLongestState : kMostStateRows)});
    count = code_.apply(Code::Select, {isShort, length, code_.integer(kEndOfPath)});
  }
  Value* first = code_.apply(Code::Sub, {length, count});
  return code_.repeat(count, {handles}, [&](Value* index, Values found) {
    Slot slot = form.slot + 1;
    for (Value* leaf : code_.load(form.value, code_.apply(Code::WrapAdd, {first, index}))) {
      found[0] = gather(unbox(leaf, slot), id, present, found[0]);
      slot += slotCount(leaf->type);
    }
    return found;
  })[0];
}

void Forms::tend(GroupId id, const std::vector<Form>& used, bool present, std::string_view test,
                 std::string_view cure) {
  code_.choose(
      store_.call(test, store_.get({id}))[0],
      [&] {
        Value* handles = code_.arrayOf({code_.integer(0)});
        for (const Form& form : used) handles = gather(form, id, present, handles);
        return store_.change(id, cure, {handles});
      },
      [] { return Values{}; });
}

void Forms::collect(GroupId id, const std::vector<Form>& used) {
  tend(id, used, false, "_graph_is_crowded", "_graph_collect");
}

void Forms::regroup(GroupId id, const std::vector<Form>& used) {
  tend(id, used, true, "_graph_is_tangled", "_graph_regroup");
}

}  // namespace shoal::passes::conjugate
