// Which methods suit a model that sweeps do not solve, and how to tell the user what fell short and what to
// try.
#pragma once

#include <string>
#include <vector>

#include "rt/auto/appraisal.h"
#include "rt/auto/study.h"

namespace shoal::rt {

bool isWalked(const Schema& schema, const Settings& settings, size_t parameter);

// The most promising first. `variables` are those of sweeps, and may be empty.
std::vector<Method> chainMethodsFor(const Schema& schema, const Settings& settings, const Course& course,
                                    const std::vector<Variable>& variables);

// The run's command, with the method and the effort of `settings` in place of any that it had.
std::vector<std::string> commandRepeating(const Study& study, const Settings& settings);

// For a run that was made as told, and may have collapsed.
Remedies remediesFor(Study& study, const Conclusion& conclusion, const Budget& budget);

// Why a search ended.
struct Halt {
  enum class Cause : uint8_t { Time, Size, Interruption };

  Cause cause = Cause::Size;
  double seconds = 0;        // that it was allowed
  double secondsNeeded = 0;  // by a rough forecast, or 0
  std::vector<Method> tried;
  std::vector<Diagnostic> refusals;  // of the methods that could not run
  Course course;
};

// Marks what falls short of the goal, and says why and what to try.
void passVerdict(const Study& study, Conclusion& conclusion, const Appraisal& appraisal, const Halt& halt);

}  // namespace shoal::rt
