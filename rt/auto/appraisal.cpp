#include "rt/auto/appraisal.h"

#include <algorithm>
#include <cmath>

#include "rt/auto/effort.h"
#include "rt/summary/tails.h"

namespace shoal::rt {
namespace {

constexpr double kGreatestShortfall = 1e4;
constexpr double kUnknownShortfall = 3;
constexpr double kGreatestWish = 8;
constexpr double kShortfallOfContradiction = 100;
constexpr size_t kFewestReplicates = 4;
constexpr double kErrorOfDisagreement = 0.3;  // of the log evidence: a few sweeps then hold all the weight

constexpr double kRareElement = 0.1;
constexpr double kRareScalar = 1e-3;

constexpr double kEssOfWitness = 30;
constexpr double kEssOfPoorWitness = 5;
constexpr double kShareOfCertainValue = 0.5;
constexpr double kErrorsOfContradiction = 6;

// Steps of a particle, of which a core takes some hundred million in a second.
constexpr double kWorkForConstant = 1e7;
constexpr double kWorkForTail = 3e7;
constexpr double kEssForHeavyTail = 10'000;

bool isElement(const Variable& variable) { return variable.name.find_first_of("[@") != std::string::npos; }

double shortfallOf(double ess, double rHat, double targetEss) {
  // The square of R-hat exceeds 1 by about the reciprocal of a chain's effective length.
  const double ofMixing = rHat > 1 ? (rHat * rHat - 1) / (kGreatestRHat * kGreatestRHat - 1) : 0;
  return std::min(kGreatestShortfall, std::max(targetEss / ess, ofMixing));
}

Doubt doubtOf(const Conclusion& conclusion, const Witness& witness) {
  const Outcome& outcome = conclusion.outcome;
  if (outcome.unsettledQuery) return Doubt::UnsettledQuery;
  if (outcome.method == Method::Enumerate) return Doubt::None;
  if (outcome.partial && outcome.sweeps.size() < kFewestReplicates) return Doubt::FewReplicates;
  if (outcome.chains) return witness.contradicts(conclusion) ? Doubt::MethodsDisagree : Doubt::None;
  if (outcome.logEvidenceError.value_or(0) > kErrorOfDisagreement) return Doubt::SweepsDisagree;
  return hasHeavyWeights(outcome.sweeps) ? Doubt::HeavyWeights : Doubt::None;
}

double growthToDecide(const Assertion& assertion) {
  const double radius = assertion.estimate > assertion.claim ? assertion.estimate - assertion.low
                                                             : assertion.high - assertion.estimate;
  const double ratio = radius / std::max(std::abs(assertion.estimate - assertion.claim), 1e-9);
  return std::clamp(2 * ratio * ratio, kUnknownShortfall, kGreatestWish);
}

}  // namespace

bool isRare(const Variable& variable) {
  return variable.present.value_or(1) < (isElement(variable) ? kRareElement : kRareScalar);
}

double shortfallOf(const Variable& variable, double targetEss) {
  return variable.exact || variable.present == 0 ? 0 : shortfallOf(variable.ess, variable.rHat, targetEss);
}

void Witness::hear(const Conclusion& sweeps, const Appraisal& appraisal) {
  ofVariable_.clear();
  for (const Variable& variable : sweeps.summary.variables) {
    const bool sound =
        appraisal.doubt == Doubt::None && variable.ess >= kEssOfWitness && !variable.restsOnFew;
    Testimony& said = ofVariable_[variable.name] = {variable.mean, variable.mcse, variable.exact, sound};
    if (variable.ess >= kEssOfPoorWitness && !isElement(variable)) said.values = variable.values;
  }
}

void Witness::markExact(Conclusion& chains) const {
  for (Variable& variable : chains.summary.variables) {
    const auto said = ofVariable_.find(variable.name);
    if (said == ofVariable_.end() || !said->second.exact || variable.sd > 0 || variable.values.size() > 1)
      continue;
    variable.exact = true;
    variable.mcse = 0;
  }
}

bool Witness::contradicts(const Conclusion& chains) const {
  return std::ranges::any_of(chains.summary.variables, [&](const Variable& variable) {
    const auto said = ofVariable_.find(variable.name);
    if (said == ofVariable_.end() || variable.exact || isRare(variable)) return false;
    // Chains that all keep one value have no diagnostics for it, so even poor sweeps know better.
    if (const std::vector<ProbableValue>& seen = said->second.values;
        variable.values.size() == 1 && !seen.empty()) {
      const auto same = std::ranges::find(seen, variable.values.front().key, &ProbableValue::key);
      if (same == seen.end() || same->probability < kShareOfCertainValue) return true;
    }
    if (!said->second.sound && !said->second.exact) return false;
    // Sweeps that have seen little of a variable's spread understate their error.
    const double error = std::max(said->second.error, variable.sd / std::sqrt(variable.ess));
    return std::abs(variable.mean - said->second.mean) >
           kErrorsOfContradiction * std::hypot(error, variable.mcse);
  });
}

Appraisal appraise(const Conclusion& conclusion, const Witness& witness) {
  const double target = conclusion.settings.targetEss;
  Appraisal appraisal{.leastEss = drawsOf(conclusion.settings), .doubt = doubtOf(conclusion, witness)};
  const auto count = [&](double shortfall, double ess) {
    appraisal.ofVariables = std::max(appraisal.ofVariables, shortfall);
    appraisal.leastEss = std::min(appraisal.leastEss, ess);
  };
  for (const Variable& variable : conclusion.summary.variables)
    if (!variable.exact && !isRare(variable)) count(shortfallOf(variable, target), variable.ess);
  for (const Assertion& assertion : conclusion.summary.assertions) {
    if (assertion.reached >= kRareElement && assertion.low < assertion.high)
      count(shortfallOf(assertion.ess, assertion.rHat, target), assertion.ess);
  }
  appraisal.ofEvidence =
      std::pow(conclusion.outcome.logEvidenceError.value_or(0) / kGreatestEvidenceError, 2);
  if (appraisal.doubt == Doubt::MethodsDisagree) count(kShortfallOfContradiction, appraisal.leastEss);
  if (appraisal.doubt == Doubt::HeavyWeights || appraisal.doubt == Doubt::FewReplicates)
    count(kUnknownShortfall, appraisal.leastEss);
  return appraisal;
}

double wishedGrowth(const Conclusion& conclusion, double work) {
  double wish = 0;
  const auto wishUpTo = [&](double factor) {
    if (factor >= 2) wish = std::max(wish, std::min(factor, kGreatestWish));
  };
  for (const Variable& variable : conclusion.summary.variables) {
    if (variable.exact || isRare(variable)) continue;
    if (variable.heavyTailed) wishUpTo(std::max(kWorkForTail / work, 2 * kEssForHeavyTail / variable.ess));
    if (isElement(variable)) continue;
    if (variable.restsOnFew) wishUpTo(kWorkForTail / work);
    if (variable.sd == 0) wishUpTo(kWorkForConstant / work);
  }
  for (const Assertion& assertion : conclusion.summary.assertions) {
    if (assertion.verdict == Assertion::Verdict::Undecided) wish = std::max(wish, growthToDecide(assertion));
    if (assertion.verdict == Assertion::Verdict::NeverReached) wishUpTo(kWorkForTail / work);
  }
  return wish;
}

}  // namespace shoal::rt
