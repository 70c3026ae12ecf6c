// One run of inference, summarised: what `auto` judges, and what is reported in the end.
#pragma once

#include <string>
#include <vector>

#include "rt/inference.h"
#include "rt/output/trace.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

struct Conclusion {
  struct Round {
    Method method;
    int64_t particles;
    double size;       // the particles of all its sweeps, or the iterations of all its chains
    double shortfall;  // by what factor that seemed too small
  };

  Outcome outcome;  // without sweeps if the time ran out before there were any
  Summary summary;  // with the tracks
  StepTrace trace;
  Settings settings;

  // The words that repeat what Shoal chose. Empty if it chose nothing.
  std::vector<std::string> command;
  bool judged = false;        // against a goal, so that its own warnings replace those of collapse
  bool unmet = false;         // exit status 4
  std::vector<Round> rounds;  // that a search went through
  Remedies remedies;
};

}  // namespace shoal::rt
