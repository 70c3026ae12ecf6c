// One run of inference, summarised: what `auto` judges, and what is reported in the end.
#pragma once

#include <string>
#include <vector>

#include "rt/inference.h"
#include "rt/output/trace.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

struct Conclusion {
  Outcome outcome;  // without sweeps if the time ran out before there were any
  Summary summary;  // with the tracks
  StepTrace trace;
  Settings settings;

  // The words that repeat what Shoal chose. Empty if it chose nothing.
  std::vector<std::string> command;
  bool judged = false;  // against a goal, so that its own warnings replace those of collapse
  bool unmet = false;   // exit status 4
  Remedies remedies;
};

}  // namespace shoal::rt
