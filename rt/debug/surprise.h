// Observations that almost no particle explains. A run notes only its harshest weight. If that is suspect, a
// sweep of the variant that probes finds the datum.
#pragma once

#include "rt/inference.h"
#include "support/checks.h"

namespace shoal::rt {

// `settings` are those that gave the outcome. At most one for each `observe`.
std::vector<Diagnostic> warnOfSurprises(Model& model, const std::vector<Word>& inputs,
                                        const Settings& settings, const Outcome& outcome);

// Adds the datum, where it can be found, to the error of a run in which every particle died.
void nameFatalDatum(Model& model, const std::vector<Word>& inputs, const Settings& settings,
                    Diagnostic& error);

}  // namespace shoal::rt
