// The conjugate priors and pairs, and the arithmetic that a symbolic value can pass through.
//
// A pair's rule R is two functions of rt/library/beliefs/. R(belief..., coefficient, other parameters...)
// gives the child's predictive distribution, and R_update, with the child's value as well, the next belief. A
// belief is the parameters of the prior. Only the rules of Gamma and InvWishart take the
// coefficient.
#pragma once

#include <span>
#include <string_view>

#include "ir/ir.h"

namespace shoal::passes::conjugate {

// What a symbolic value is, for a variable v: offset + coefficient * v for a Gaussian, coefficient * v^power
// for a gamma, coefficient * v for an inverse Wishart, and otherwise v itself. Where two kinds meet, the
// earlier is kept.
enum Kind : uint8_t {
  kConcrete = 0,
  kGaussian = 1U << 0,
  kGamma = 1U << 1,
  kInverseGamma = 1U << 2,
  kRootGamma = 1U << 3,
  kInverseRootGamma = 1U << 4,
  kBeta = 1U << 5,
  kDirichlet = 1U << 6,
  kInverseWishart = 1U << 7,
};
using Kinds = unsigned;
constexpr Kinds kAnyKind = 0xFF;
constexpr Kinds kAnyGamma = kGamma | kInverseGamma | kRootGamma | kInverseRootGamma;
constexpr Kinds kScalable = kAnyGamma | kInverseWishart;

enum class Step : uint8_t {
  Copy,
  Shift,
  Scale,
  Square,
  Root,
  Reciprocal,
  InverseRoot,
  Parent,  // from the mean of a Gaussian draw to the draw
};

// What these kinds become, and which kinds become one of these.
Kinds forward(Step step, Kinds kinds);
Kinds backward(Step step, Kinds kinds);

// A `depth` counts the arrays around the symbolic part of a value.
struct Prior {
  std::string_view distribution;
  Kind kind;
  int depth;
  std::string_view realise;  // (belief...) > a draw
};

struct Pair {
  std::string_view child;
  size_t parameter;
  int depth;
  Kind kind;
  std::string_view rule;  // none for a Gaussian mean, whose rule depends on the store
  std::string_view title;
};

const Prior* priorNamed(std::string_view distribution);
std::span<const Pair> pairsOf(std::string_view child);

// The library's distribution that a `make` builds, if it is a prior or a child; otherwise empty.
std::string_view builtBy(const ir::Op& make);
// The child whose parameters this function of the library checks; otherwise empty.
std::string_view checkedBy(const ir::Function& function);

// The library's product of a matrix and a number, or their quotient.
struct Scaling {
  size_t matrix;  // which parameter
  ir::Code code;
};
std::optional<Scaling> scaledBy(const ir::Function& function);

}  // namespace shoal::passes::conjugate
