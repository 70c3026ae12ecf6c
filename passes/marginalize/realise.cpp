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

Value* Forms::unitOf(GroupId id, Value* handle) {
  const Group& group = groups_[id];
  if (group.scale == kNoGroup) return code_.real(1);
  Value* scale = group.ownScales ? store_.read(id, handle).back() : code_.integer(1);
  Value* unit = power(kInverseRootGamma, realiseBelief(group.scale, scale, group.ownScales));
  return group.ownScales ? code_.apply(Code::Select, {code_.isZero(scale), code_.real(1), unit}) : unit;
}

// The variable's value. It is drawn unless it has been already, or the handle is 0.
Value* Forms::realiseBelief(GroupId id, Value* handle, bool mixed) {
  const Group& group = groups_[id];
  realised.insert(id);
  Value* unit = unitOf(id, handle);
  if (group.tier == Tier::Graph || group.blocks) return store_.change(id, "realise", {handle, unit})[0];

  const Values before = store_.read(id, handle);
  Value* skips = mixed ? code_.isZero(handle) : code_.boolean(false);
  if (!group.isGaussian()) skips = code_.apply(Code::Or, {skips, before.back()});
  const Values after = code_.choose(
      skips, [&] { return Values(before); },
      [&] {
        if (group.isGaussian())
          return store_.call(group.prior().realise, {before[0], before[1], unit}) + Values{code_.real(0)} +
                 Values(before.begin() + 2, before.end());
        Values belief(before.begin(), before.end() - 1);
        belief.back() = store_.call(group.prior().realise, belief)[0];
        return belief + Values{code_.boolean(true)};
      });
  store_.write(id, handle, after);
  return after[group.isGaussian() ? 0 : after.size() - 2];
}

Value* Forms::valueGiven(const Form& form, Value* variable) {
  const Kinds kind = flow_.kind(form.slot);
  return code_.choose(
      isConcrete(form), [&] { return Values{form.value}; },
      [&] {
        if (kind == kInverseWishart && flow_[form.slot].transformed)
          return store_.call("_scaled_matrix", {variable, form.coefficient});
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
  if (fate(0) == Fate::File)
    return {boxOf(store_.change(groups_.of(form.slot), "file", parts(form))[0], form.value->type), form.slot};
  if (fate(0) == Fate::StandIn) return {standIn(result), form.slot};
  Value* variable = realiseBelief(groups_.of(form.slot), form.handle, flow_[form.slot].mixed);
  return {valueGiven(result, variable), form.slot};
}

Form Forms::adapt(const Form& form, Slot to) {
  if (slotCount(form.value->type) == 0) return form;
  Form result = settle(form, [&](int i) {
    if (to == kNoSlot || flow_.kind(to + i) != flow_.kind(form.slot + i)) return Fate::Realise;
    return groups_.isPath(to + i) && !groups_.isPath(form.slot + i) ? Fate::File : Fate::Keep;
  });
  result.slot = to;
  if (!flow_.kind(to) || result.handle) return result;
  // What is read from a path has been drawn, although its slot may have no room for a plain number.
  if (groups_.isPath(form.slot) && !groups_.isPath(to))
    return variable(result.value->type, to, store_.change(groups_.of(to), "constant", {result.value})[0]);
  return {result.value, to, code_.real(0), code_.integer(0)};
}

Form Forms::realiseOuter(const Form& form) {
  return settle(form, [](int i) { return i == 0 ? Fate::Realise : Fate::Keep; });
}

Form Forms::factorOut(const Form& whole) {
  const Form matrix = realiseOuter(whole);
  const Slot slot = matrix.slot + 2;
  const auto atOne = [&] {
    return settle(matrix, [](int i) { return i == 2 ? Fate::StandIn : Fate::Realise; }).value;
  };
  if (groups_[groups_.of(slot)].tier == Tier::Single && !flow_[slot].mixed)
    return {atOne(), slot, code_.real(1), code_.integer(1)};

  // The first is the handle, and the second whether it is the only one.
  const auto visitElement = [&](Value* row, Value* index, const Values& found) {
    const Values element = parts(unbox(code_.load(row, index)[0], slot));
    Value* isPlain = code_.isZero(element[2]);
    Value* handle = code_.apply(Code::Select, {isPlain, found[0], element[2]});
    Value* isSame =
        code_.apply(Code::Or, {code_.isZero(found[0]), code_.apply(Code::Eq, {handle, found[0]})});
    Value* fits =
        code_.apply(Code::Select, {isPlain, code_.apply(Code::Eq, {element[0], code_.real(0)}), isSame});
    return Values{handle, code_.apply(Code::And, {found[1], fits})};
  };
  const Values found = code_.repeat(
      code_.length(matrix.value), {code_.integer(0), code_.boolean(true)},
      [&](Value* i, const Values& above) {
        Value* row = realiseOuter(unbox(code_.load(matrix.value, i)[0], slot - 1)).value;
        return code_.repeat(code_.length(row), above,
                            [&](Value* j, const Values& left) { return visitElement(row, j, left); });
      });
  const Values factored = code_.choose(
      found[1], [&] { return Values{atOne(), found[0]}; },
      [&] { return Values{realise(matrix), code_.integer(0)}; });
  return {factored[0], slot, code_.real(1), factored[1]};
}

Value* Forms::gather(const Form& form, GroupId id, bool present, Value* handles) {
  if (form.handle && groups_.of(form.slot) == id) return code_.push(handles, {form.handle});
  if (!holdsBoxes(form, [&](Slot slot) { return groups_.of(slot) == id && !groups_.isPath(slot); }))
    return handles;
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
      if (!groups_.isPath(slot)) found[0] = gather(unbox(leaf, slot), id, present, found[0]);
      slot += slotCount(leaf->type);
    }
    return found;
  })[0];
}

void Forms::tend(GroupId id, const std::vector<Form>& used, bool present, std::string_view test,
                 std::string_view cure) {
  code_.choose(
      store_.call(store_.nameOf(id, test), store_.get({id}))[0],
      [&] {
        Value* handles = code_.arrayOf({code_.integer(0)});
        for (const Form& form : used) handles = gather(form, id, present, handles);
        return store_.change(id, cure, {handles});
      },
      [] { return Values{}; });
}

void Forms::collect(GroupId id, const std::vector<Form>& used) {
  if (groups_[id].tier == Tier::Graph)
    return tend(id, used, false, "is_crowded", groups_[id].hasPaths ? "collect_paths" : "collect");
  const auto isOwn = [&](Slot slot) { return groups_.of(slot) == id; };
  if (std::ranges::none_of(used,
                           [&](const Form& form) { return isOwn(form.slot) || holdsBoxes(form, isOwn); }))
    store_.clear(id);
}

void Forms::regroup(GroupId id, const std::vector<Form>& used) {
  if (groups_[id].tier == Tier::Graph && !groups_[id].dense) tend(id, used, true, "is_tangled", "regroup");
}

}  // namespace shoal::passes::conjugate
