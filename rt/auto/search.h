// The search for a trustworthy answer: rounds of inference, each of which starts afresh from the same seed,
// so that one command repeats the last.
#pragma once

#include "rt/auto/goal.h"
#include "rt/auto/study.h"

namespace shoal::rt {

// Runs inference as told, or chooses whatever `asked` and `goal` leave open.
Conclusion investigate(Study& study, const Settings& asked, const Goal& goal);

}  // namespace shoal::rt
