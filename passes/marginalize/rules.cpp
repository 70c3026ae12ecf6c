#include "passes/marginalize/rules.h"

#include <algorithm>
#include <array>

namespace shoal::passes::conjugate {
namespace {

constexpr std::array kPriors{
    Prior{"Beta", kBeta, 0, "_beta_realise"},
    Prior{"Dirichlet", kDirichlet, 0, "_dirichlet_realise"},
    Prior{"Gamma", kGamma, 0, "_gamma_realise"},
    Prior{"InvGamma", kInverseGamma, 0, "_gamma_realise"},
    Prior{"InvWishart", kInverseWishart, 0, "_inv_wishart_realise"},
    Prior{"MvNormal", kGaussian, 1, "_gaussian_realise"},
    Prior{"Normal", kGaussian, 0, "_gaussian_realise"},
};

constexpr std::array kPairs{
    Pair{"Bernoulli", 0, 0, kBeta, "_beta_bernoulli", "beta-Bernoulli"},
    Pair{"Binomial", 1, 0, kBeta, "_beta_binomial", "beta-binomial"},
    Pair{"Categorical", 0, 0, kDirichlet, "_dirichlet_categorical", "Dirichlet-categorical"},
    Pair{"Exponential", 0, 0, kGamma, "_gamma_exponential", "gamma-exponential"},
    Pair{"Geometric", 0, 0, kBeta, "_beta_geometric", "beta-geometric"},
    Pair{"Multinomial", 1, 0, kDirichlet, "_dirichlet_multinomial", "Dirichlet-multinomial"},
    Pair{"MvNormal", 0, 1, kGaussian, "", "linear-Gaussian"},
    Pair{"MvNormal", 1, 2, kInverseGamma, "_gamma_normal", "gamma-normal"},
    Pair{"MvNormal", 1, 0, kInverseWishart, "_inv_wishart_normal", "inverse-Wishart-normal"},
    Pair{"Normal", 0, 0, kGaussian, "", "linear-Gaussian"},
    Pair{"Normal", 1, 0, kInverseRootGamma, "_gamma_normal", "gamma-normal"},
    Pair{"Poisson", 0, 0, kGamma, "_gamma_poisson", "gamma-Poisson"},
};
static_assert(std::ranges::is_sorted(kPairs, {}, &Pair::child));

Kinds after(Step step, Kinds kind) {
  switch (step) {
    case Step::Copy: return kind;
    case Step::Shift:
    case Step::Parent: return kind & kGaussian;
    case Step::Scale: return kind & (kGaussian | kScalable);
    case Step::Square:
      return kind == kRootGamma ? kGamma : kind == kInverseRootGamma ? kInverseGamma : kConcrete;
    case Step::Root:
      return kind == kGamma ? kRootGamma : kind == kInverseGamma ? kInverseRootGamma : kConcrete;
    case Step::InverseRoot: return after(Step::Reciprocal, after(Step::Root, kind));
    case Step::Reciprocal: break;
  }
  return kind & (kGamma | kRootGamma) ? kind << 1U : kind & kAnyGamma ? kind >> 1U : kConcrete;
}

}  // namespace

Kinds forward(Step step, Kinds kinds) {
  Kinds result = 0;
  for (Kinds kind = 1; kind <= kinds; kind <<= 1U) result |= after(step, kinds & kind);
  return result;
}

Kinds backward(Step step, Kinds kinds) {
  Kinds result = 0;
  for (Kinds kind = 1; kind <= kAnyKind; kind <<= 1U)
    if (after(step, kind) & kinds) result |= kind;
  return result;
}

const Prior* priorNamed(std::string_view distribution) {
  const auto* prior = std::ranges::find(kPriors, distribution, &Prior::distribution);
  return prior == kPriors.end() ? nullptr : prior;
}

std::span<const Pair> pairsOf(std::string_view child) {
  return std::ranges::equal_range(kPairs, child, {}, &Pair::child);
}

// A user's distribution may have the same name, but its methods have a place in the source.
std::string_view builtBy(const ir::Op& make) {
  const ir::Case& built = make.result()->type->cases[make.integer];
  if (built.methods.empty() || built.methods.begin()->second->where) return {};
  return priorNamed(built.name) || !pairsOf(built.name).empty() ? built.name : std::string_view();
}

std::string_view checkedBy(const ir::Function& function) {
  const std::string_view name = function.name;
  const std::string_view child = name.substr(0, name.find('.'));
  const bool isCheck = !function.where && name.substr(child.size()).starts_with(".check");
  return isCheck && !pairsOf(child).empty() ? child : std::string_view();
}

std::optional<Scaling> scaledBy(const ir::Function& function) {
  const std::string_view name = std::string_view(function.name).substr(0, function.name.find('.'));
  const ir::Values& parameters = function.parameters();
  if (function.where || (name != "_mul" && name != "_div") || parameters.size() != 2) return std::nullopt;
  const size_t matrix = parameters[0]->type->isReference() ? 0 : 1;
  const ir::Types& rows = parameters[matrix]->type->element;
  if (parameters[1 - matrix]->type->kind != ir::TypeInfo::Real || rows.size() != 1 ||
      !rows[0]->isReference() || (name == "_div" && matrix == 1))
    return std::nullopt;
  return Scaling{matrix, name == "_mul" ? ir::Code::Mul : ir::Code::Div};
}

}  // namespace shoal::passes::conjugate
