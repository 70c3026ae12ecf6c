#include "passes/support.h"

#include <algorithm>
#include <set>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr std::string_view kContinuous[] = {"Beta",     "Cauchy",     "ChiSquare",  "Exponential", "Gamma",
                                            "Gumbel",   "HalfCauchy", "HalfNormal", "InvGamma",    "Laplace",
                                            "Logistic", "LogNormal",  "Normal",     "Pareto",      "StudentT",
                                            "Uniform",  "VonMises",   "Weibull"};

const Function* samplerOf(const Case& family) {
  const auto found = family.methods.find("sample");
  return found == family.methods.end() ? nullptr : found->second;
}

bool isUsers(const Case& family) { return samplerOf(family) && samplerOf(family)->where; }

class Continuity {
 public:
  bool holds(const Value* distribution) {
    const Op* make = definedBy(distribution, Code::Make);
    if (!make) return holdsForAll(distribution->type);
    const std::string_view family = familyOf(distribution);
    if (family == "Truncated") return holds(make->operands[0]);
    if (family != "Mixture") return holds(distribution->type->cases[make->integer]);
    const Op* parts = definedBy(make->operands[1], Code::ArrayOf);
    return parts ? std::ranges::all_of(parts->operands, [&](const Value* part) { return holds(part); })
                 : holdsForAll(distribution->type);
  }

 private:
  // Truncated and Mixture are made of other cases of their own type.
  bool holdsForAll(Type type) {
    return std::ranges::all_of(type->cases, [&](const Case& family) {
      return (!isUsers(family) && (family.name == "Truncated" || family.name == "Mixture")) || holds(family);
    });
  }

  bool holds(const Case& family) {
    if (!isUsers(family)) return std::ranges::count(kContinuous, family.name) != 0;
    bool draws = false;
    return isSmooth(*samplerOf(family), draws) && draws;
  }

  // A user's sampler counts if it is a formula in continuous draws: it neither compares nor rounds.
  bool isSmooth(const Function& function, bool& draws) {
    if (!open_.insert(&function).second) return false;
    bool smooth = true;
    walk(function.body, [&](const Op* op) {
      if (!smooth) return;
      switch (op->code) {
        case Code::Sample: smooth = draws = holds(op->operands[0]); break;
        case Code::Call: smooth = op->results.empty() || isSmooth(*op->callee, draws); break;
        case Code::Lt:
        case Code::Le:
        case Code::Min:
        case Code::Max:
        case Code::Mod:
        case Code::Floor:
        case Code::Truncate: smooth = op->operands[0]->type->kind != TypeInfo::Real; break;
        case Code::Invoke:
        case Code::Extern: smooth = false; break;
        default: smooth = !op->callee;
      }
    });
    open_.erase(&function);
    return smooth;
  }

  std::set<const Function*> open_;
};

bool isCountable(Type type, std::set<Type>& seen) {
  if (type->kind == TypeInfo::Real) return false;
  if (!seen.insert(type).second) return true;
  const auto all = [&](const Types& leaves) {
    return std::ranges::all_of(leaves, [&](Type leaf) { return isCountable(leaf, seen); });
  };
  const bool isCode = type->name.starts_with("fn(") || type->name.starts_with("Dist<");
  return !isCode && all(type->element) &&
         std::ranges::all_of(type->cases, [&](const Case& each) { return all(each.fields); });
}

// What the distributions of this type give.
Types outcomeOf(Type type) {
  for (const Case& family : type->cases)
    if (const Function* sampler = samplerOf(family)) return sampler->results;
  return {};
}

}  // namespace

std::string_view familyOf(const Value* distribution) {
  const Op* make = definedBy(distribution, Code::Make);
  if (!make) return {};
  const Case& family = distribution->type->cases[make->integer];
  return isUsers(family) ? std::string_view() : family.name;
}

bool isContinuousReal(const Value* distribution) {
  const Types outcome = outcomeOf(distribution->type);
  return outcome.size() == 1 && outcome[0]->kind == TypeInfo::Real && Continuity().holds(distribution);
}

std::optional<Support> continuousSupport(Value* distribution) {
  const std::string_view family = familyOf(distribution);
  if (family == "Iid") return continuousSupport(distribution->def->operands[0]);
  if (family == "MvNormal") return {{Constraint::Interval, nullptr}};
  if (family == "Dirichlet") return {{Constraint::Simplex, nullptr}};
  if (family == "Wishart" || family == "InvWishart") return {{Constraint::Covariance, nullptr}};
  if (isContinuousReal(distribution)) return {{Constraint::Interval, distribution}};
  return std::nullopt;
}

std::optional<Values> shapeArguments(const Value* distribution) {
  const std::string_view family = familyOf(distribution);
  if (family.empty()) return std::nullopt;
  const Values& fields = distribution->def->operands;
  if (family == "MvNormal" || family == "Dirichlet") return {{fields[0]}};
  if (family == "Multinomial" || family == "Wishart" || family == "InvWishart") return {{fields[1]}};
  if (family != "Iid") return std::nullopt;
  const Types element = outcomeOf(fields[0]->type);
  const bool nested = std::ranges::count(element, TypeInfo::Array, &TypeInfo::kind) != 0;
  std::optional<Values> arguments = nested ? shapeArguments(fields[0]) : Values{};
  if (arguments) arguments->push_back(fields[1]);
  return arguments;
}

bool isCountable(Type type) {
  std::set<Type> seen;
  return isCountable(type, seen);
}

}  // namespace shoal::passes
