#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "rt/summary/summary.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr double kAlarmingRHat = 1.05;
// An element that few draws have, such as the last of a ragged array, is expected to be poorly known.
constexpr double kCommon = 0.5;

std::string withoutIndices(const std::string& name) {
  std::string pattern;
  for (const char c : name) {
    const bool inIndex = c >= '0' && c <= '9' && (pattern.ends_with('[') || pattern.ends_with('@'));
    if (!inIndex) pattern += c;
  }
  return pattern;
}

}  // namespace

std::string andOthers(const Series& series, size_t count) {
  return count == 1 ? "" : format(" (and {} more of `{}`)", count - 1, series.name);
}

std::string rootOf(const Variable& variable) {
  return variable.name.substr(0, variable.name.find_first_of("[."));
}

std::vector<Series> groupIntoSeries(std::span<const Variable> variables) {
  std::vector<Series> all;
  std::unordered_map<std::string, size_t> places;
  for (const Variable& variable : variables) {
    const auto [place, isNew] = places.try_emplace(withoutIndices(variable.name), all.size());
    if (isNew) all.push_back({place->first});
    all[place->second].members.push_back(&variable);
  }
  return all;
}

std::vector<Diagnostic> warnOfUnreliable(std::span<const Series> all, const Remedies& remedies) {
  std::vector<Diagnostic> warnings;
  for (const Series& series : all) {
    std::vector<const Variable*> collapsed;
    std::vector<const Variable*> unmixed;
    for (const Variable* variable : series.members) {
      if (variable->present.value_or(1) < kCommon) continue;
      if (variable->collapsed) collapsed.push_back(variable);
      if (variable->rHat > kAlarmingRHat) unmixed.push_back(variable);
    }
    if (!collapsed.empty()) {
      const Variable& worst = *std::ranges::min(collapsed, {}, &Variable::families);
      const double values = std::round(worst.families);
      const bool tracked = worst.name.find('@') != std::string::npos;
      warnings.push_back(
          {remedies.cause ? remedies.cause : worst.where,
           format("`{}`{} has collapsed: its {:.0f} draws are worth about {:.0f} distinct value{}",
                  worst.name, andOthers(series, collapsed.size()), worst.draws, values,
                  values == 1 ? "" : "s"),
           format("{}try: {}", remedies.cause ? "most particles are lost to this observation; " : "",
                  tracked ? remedies.forTracks : remedies.forReturned)});
    }
    if (!unmixed.empty()) {
      const Variable& worst = *std::ranges::max(unmixed, {}, &Variable::rHat);
      warnings.push_back({worst.where,
                          format("the chains disagree about `{}`{}: R-hat is {:.2f}", worst.name,
                                 andOthers(series, unmixed.size()), worst.rHat),
                          "run them for longer: " + remedies.forChains});
    }
  }
  return warnings;
}

}  // namespace shoal::rt
