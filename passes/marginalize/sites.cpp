#include "passes/marginalize/sites.h"

#include <algorithm>

#include "ir/structure.h"

namespace shoal::passes::conjugate {

using namespace ir;
using Tier = Group::Tier;

bool Sites::takes(const Site& site, size_t parameter) const {
  return std::ranges::any_of(site.links, [&](const Link& link) {
    return link.pair->parameter == parameter && flow_.parent(site, link.pair->kind);
  });
}

void Sites::finish(const GroupSet& realisedAnywhere) {
  for (const auto& [id, constant] : mayBeRealised_)
    if (realisedAnywhere.contains(id)) constant->integer = 1;
}

Value* Sites::distribution(std::string_view name, const Values& arguments) {
  return store_.call(name, arguments, site_->op->code == Code::Sample ? "sample" : "logpdf")[0];
}

Value* Sites::varianceOf(Value* sd) { return store_.call("_gaussian_variance", {sd})[0]; }

// Draws the child, or observes it.
Value* Sites::meet(Value* distribution, Value* observed) {
  if (observed) {
    code_.add(Code::Observe, {distribution, observed});
    return observed;
  }
  const Type whole = site_->op->result()->type;
  const bool byElement = groups_.gaussiansAt(*site_) != kNoGroup;
  Value* drawn = code_.value(Code::Sample, {distribution}, byElement ? code_.module.realType() : whole);
  drawn->def->text = site_->op->text;
  return drawn;
}

Value* Sites::applyRule(const Pair& pair, const Form& parent, const Values& others, Value* observed,
                        const Plain& plain) {
  const GroupId id = groups_.of(parent.slot);
  const Values before = store_.read(id, parent.handle);
  Value* mayBeRealised = code_.boolean(forms_.realised.contains(id));
  mayBeRealised_.emplace_back(id, mayBeRealised->def);
  Value* isKnown = code_.apply(
      Code::Or, {code_.apply(Code::And, {mayBeRealised, before.back()}), forms_.isConcrete(parent)});

  const Values belief(before.begin(), before.end() - 1);
  // What was observed, and whether the parent is realised, stay out of the choice so as to stay uniform.
  const auto outcome = [&](const Values& after, Value* child) {
    return observed ? after : after + Values{child};
  };
  Values after = code_.choose(
      isKnown,
      [&] { return outcome(belief, meet(plain(forms_.valueGiven(parent, belief.back())), observed)); },
      [&] {
        const Values arguments =
            belief + (pair.kind & kScalable ? Values{parent.coefficient} : Values{}) + others;
        Value* child = meet(distribution(pair.rule, arguments), observed);
        return outcome(store_.call(std::string(pair.rule) + "_update", arguments + Values{child}), child);
      });
  Value* child = observed ? observed : after.back();
  after.resize(belief.size());
  store_.write(id, parent.handle, after + Values{before.back()});
  return child;
}

// An MvNormal with a known mean, whose covariance may be a multiple of a gamma's reciprocal.
Value* Sites::scaledVector(const Pair& pair, Value* mean, const Form& covariance, Value* observed) {
  const Form factored = forms_.factorOut(covariance);
  const auto plain = [&](Value* matrix) {
    return code_.value(Code::Make, {mean, matrix}, site_->make->result()->type, site_->make->integer);
  };
  const auto given = [&](Value* value) {
    return plain(store_.call("_scaled_matrix", {factored.value, value})[0]);
  };
  Pair whole = pair;
  whole.rule = "_gamma_mv_normal";
  const Form parent = forms_.variable(code_.module.realType(), factored.slot, factored.handle);
  // What was observed stays out of the choice, so as to stay uniform.
  const auto outcome = [&](Value* child) { return observed ? Values{} : Values{child}; };
  const Values child = code_.choose(
      constantOf(factored.handle) ? code_.boolean(false) : code_.isZero(factored.handle),
      [&] { return outcome(meet(plain(factored.value), observed)); },
      [&] { return outcome(applyRule(whole, parent, {mean, factored.value}, observed, given)); });
  return observed ? observed : child[0];
}

// Given the handle of a scale, variances are in units of it.
Value* Sites::forecastChild(GroupId id, const Values& forecast, Value* scale, Value* observed) {
  if (groups_[id].scale == kNoGroup || !scale) return meet(distribution("_forecast", forecast), observed);
  const Link& link = *flow_.parent(*site_, kAnyGamma);
  const bool isVariance = link.pair->kind == kInverseGamma;
  Value* multiple = code_.apply(Code::Sqrt, {forecast[1]});
  const Form unit{multiple, link.slot, multiple, scale};
  return applyRule(*link.pair, unit, {forecast[0]}, observed, [&](Value* value) {
    return distribution(
        "_forecast", {forecast[0], code_.apply(Code::Mul, {value, isVariance ? unit.coefficient : value})});
  });
}

Form Sites::gaussian(GroupId id, const Form& mean, Value* sd, Value* observed) {
  if (groups_[id].blocks) {
    Value* child = childOfBlocks(id, code_.arrayOf(forms_.parts(mean)), code_.arrayOf({code_.arrayOf({sd})}),
                                 observed ? code_.arrayOf({observed}) : nullptr);
    return {code_.load(child, code_.integer(0))[0]};
  }
  Value* noise = varianceOf(sd);
  const auto drawn = [&](Value* handle) { return forms_.variable(sd->type, site_->drawn, handle); };
  if (groups_[id].tier == Tier::Graph) {
    const Values arguments = forms_.parts(mean) + Values{noise};
    if (site_->symbolic) return drawn(store_.change(id, "draw", arguments)[0]);
    if (groups_[id].rationed && groups_[id].scale == kNoGroup)
      store_.change(id, "ration", {arguments[2], code_.real(1)});
    Value* child = forecastChild(id, store_.change(id, "forecast", arguments), code_.integer(1), observed);
    store_.change(id, "update", {child});
    return {child};
  }
  if (!mean.handle) return drawn(store_.add(id, {mean.value, noise}));
  if (!site_->symbolic) return {childOf(id, mean, sd, code_.integer(1), observed)};
  // Nothing uses the parent again, so the child takes its place.
  const Values parent = store_.read(id, mean.handle) + Values{mean.value, mean.coefficient, noise};
  return drawn(store_.add(id, store_.call("_gaussian_forecast", parent)));
}

// Meets the child of a Gaussian that is held on its own.
Value* Sites::childOf(GroupId id, const Form& mean, Value* sd, Value* scale, Value* observed) {
  Value* noise = varianceOf(sd);
  const Values held = store_.read(id, mean.handle);
  const Values belief{held[0], held[1]};
  const Values forecast =
      store_.call("_gaussian_forecast", belief + Values{mean.value, mean.coefficient, noise});
  Value* child = forecastChild(id, forecast, scale, observed);
  Value* miss = code_.apply(Code::Sub, {child, forecast[0]});
  const Values after =
      store_.call("_gaussian_update", belief + Values{mean.coefficient, noise, miss, forecast[1]});
  store_.write(id, mean.handle, after + Values(held.begin() + 2, held.end()));
  return child;
}

// The pair is conjugate if the child has the scale that its mean was drawn with. If not, both are drawn.
Form Sites::ownScaleGaussian(GroupId id, const Form& mean, const Form& sd, Value* observed) {
  Value* multiple = forms_.settle(sd, [](int) { return Forms::Fate::StandIn; }).value;
  if (site_->symbolic) {
    const Values belief{mean.value, varianceOf(multiple), sd.handle};
    return forms_.variable(multiple->type, site_->drawn, store_.add(id, belief));
  }
  const Values held = store_.read(id, mean.handle);
  Value* isKnown =
      code_.apply(Code::Or, {forms_.isConcrete(mean), code_.apply(Code::Eq, {held[1], code_.real(0)})});
  const auto outcome = [&](Value* child) { return observed ? Values{} : Values{child}; };
  const Values child = code_.choose(
      code_.apply(Code::Or, {isKnown, code_.apply(Code::Eq, {held[2], sd.handle})}),
      [&] { return outcome(childOf(id, mean, multiple, sd.handle, observed)); },
      [&] {
        Value* unit = forms_.unitOf(id, mean.handle);
        Value* variance = code_.apply(Code::Mul, {held[1], code_.apply(Code::Mul, {unit, unit})});
        store_.write(id, mean.handle, {held[0], variance, code_.integer(0)});
        return outcome(childOf(id, mean, forms_.realise(sd), nullptr, observed));
      });
  return {observed ? observed : child[0]};
}

Value* Sites::childOfBlocks(GroupId id, Value* terms, Value* root, Value* observed) {
  Value* whitener = store_.call("_blocks_whitener", {root})[0];
  Value* size = code_.length(terms);
  Value* none = code_.emptyArray(root->type->element[0], size);
  return code_.repeat(size, {none}, [&](Value* index, const Values& seen) {
    const Values row = store_.change(id, "forecast", {terms, whitener, seen[0]});
    Value* child = forecastChild(id, {code_.load(row[1], code_.integer(0))[0], row.back()}, nullptr,
                                 observed ? code_.load(observed, index)[0] : nullptr);
    store_.change(id, "update", row + Values{child});
    return Values{code_.push(seen[0], {child})};
  })[0];
}

Value* Sites::blockVector(GroupId id, const Form& mean, Value* root, Value* observed) {
  Module& module = code_.module;
  Value* size = code_.length(mean.value);
  const auto collect = [&](Type type, const std::function<Values(Value*)>& element) {
    return code_.repeat(size, {code_.emptyArray(type, size)}, [&](Value* index, const Values& built) {
      return Values{code_.push(built[0], element(index))};
    })[0];
  };
  if (site_->symbolic) {
    Value* first = store_.change(id, "draw", {mean.value, root})[0];
    return collect(mean.value->type, [&](Value* index) {
      Value* handle = code_.apply(Code::WrapAdd, {first, index});
      return Values{forms_.box(forms_.variable(module.realType(), site_->drawn, handle))};
    });
  }
  Value* terms =
      collect(module.arrayOf({module.realType(), module.realType(), module.intType()}), [&](Value* index) {
        return forms_.parts(forms_.unbox(code_.load(mean.value, index)[0], mean.slot + 1));
      });
  return childOfBlocks(id, terms, root, observed);
}

Value* Sites::gaussianVector(GroupId id, const Form& mean, Value* covariance, Value* observed) {
  Module& module = code_.module;
  Value* size = store_.call("_vector_size", {code_.length(mean.value)})[0];
  if (observed) store_.call("_vector_check", {size, code_.length(observed)});
  Value* root = store_.call("_vector_root", {covariance})[0];
  if (groups_[id].blocks) return blockVector(id, mean, root, observed);
  const Slot elements = mean.slot == kNoSlot ? kNoSlot : mean.slot + 1;
  const Values none{code_.emptyArray(mean.value->type, size),
                    code_.emptyArray(module.arrayOf({module.intType()}), size)};
  return code_.repeat(size, none, [&](Value* index, const Values& earlier) {
    Value* row = code_.load(root, index)[0];
    Value* sd = code_.load(row, index)[0];
    const Values own = forms_.parts(forms_.unbox(code_.load(mean.value, index)[0], elements));
    Value* centre = store_.change(id, "vector_mean", own + Values{row, earlier[1]})[0];
    const Form element = gaussian(id, forms_.variable(sd->type, kNoSlot, centre), sd,
                                  observed ? code_.load(observed, index)[0] : nullptr);
    Value* innovation = store_.change(id, "vector_innovation", forms_.parts(element) + Values{centre, sd})[0];
    return Values{code_.push(earlier[0], {forms_.box(element)}), code_.push(earlier[1], {innovation})};
  })[0];
}

Form Sites::emit(const Site& site, const std::vector<Form>& parameters, Value* observed) {
  site_ = &site;
  const Slot result = observed ? kNoSlot : flow_.of(site.op->result());
  if (const GroupId id = groups_.gaussiansAt(site); id != kNoGroup) {
    if (groups_[id].ownScales) return ownScaleGaussian(id, parameters[0], parameters[1], observed);
    // Only a multiple of the scale is still symbolic here, and it stands in as that multiple.
    Value* spread = forms_.settle(parameters[1], [](int) { return Forms::Fate::StandIn; }).value;
    const Form child =
        spread->type->isReference()
            ? Form{gaussianVector(id, forms_.realiseOuter(parameters[0]), spread, observed), result}
            : gaussian(id, parameters[0], spread, observed);
    if (groups_[id].tier == Tier::Graph) store_.change(id, "tick", {});
    return child;
  }

  Values values;
  for (const Form& parameter : parameters) values.push_back(parameter.value);
  if (site.symbolic)
    return forms_.variable(site.op->result()->type, result,
                           store_.add(groups_.of(result), values + Values{code_.boolean(false)}));
  const Pair& pair = *flow_.parent(site, kAnyKind)->pair;
  if (pair.depth > 0) return {scaledVector(pair, values[0], parameters[1], observed)};
  const Form parent = forms_.settle(parameters[pair.parameter],
                                    [](int i) { return i == 0 ? Forms::Fate::Keep : Forms::Fate::Realise; });
  Values others = values;
  others.erase(others.begin() + ptrdiff_t(pair.parameter));
  return {applyRule(pair, parent, others, observed, [&](Value* value) {
    values[pair.parameter] = value;
    return code_.value(Code::Make, values, site.make->result()->type, site.make->integer);
  })};
}

}  // namespace shoal::passes::conjugate
