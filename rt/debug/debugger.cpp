#include "rt/debug/debugger.h"

#include <algorithm>
#include <iterator>

#include "rt/debug/correlation.h"
#include "rt/debug/probe.h"
#include "rt/debug/surprise.h"
#include "rt/methods/run.h"

namespace shoal::rt {

Debugger::Debugger(Model& model, const Data& data, double correlation)
    : model_(model), data_(data), correlation_(correlation), known_(data.warnings) {
  if (const Checks* checks = model.checks()) std::ranges::copy(checks->warnings, std::back_inserter(known_));
}

std::vector<Diagnostic> Debugger::ofModel(const Settings& settings) const {
  std::vector<Diagnostic> warnings = known_;
  const Checks* checks = model_.checks();
  if (!checks || checks->pairs.empty()) return warnings;
  const bool areGiven = std::ranges::all_of(checks->pairs, [&](const Checks::Pair& pair) {
    return data_.inputs[pair.first.global].object && data_.inputs[pair.second.global].object;
  });
  const std::vector<Word> inputs = areGiven ? data_.inputs : withDefaults(model_, data_.inputs, settings);
  const Schema& schema = model_.schema();
  std::ranges::move(warnOfCorrelation(schema, checks->pairs, {schema, inputs.data()}, correlation_),
                    std::back_inserter(warnings));
  return warnings;
}

// A probe is another run, and may meet an error that the user's did not. That is no reason to lose the
// result.
std::vector<Diagnostic> Debugger::ofRun(const Settings& settings, const Outcome& outcome) const {
  std::vector<Diagnostic> warnings = ofModel(settings);
  if (!model_.checks()) return warnings;
  try {
    std::ranges::move(warnOfSurprises(model_, data_.inputs, settings, outcome), std::back_inserter(warnings));
  } catch (const Error&) {
    return warnings;
  }
  return warnings;
}

std::vector<Diagnostic> Debugger::ofFailure(const Settings& settings, Error& error) const {
  if (!model_.checks() || !isExtinction(error)) return known_;
  try {
    nameFatalDatum(model_, data_.inputs, settings, error.diagnostics.front());
  } catch (const Error&) {
    return known_;
  }
  return known_;
}

}  // namespace shoal::rt
