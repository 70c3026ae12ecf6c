// How much work a method is given: at first, and after a round that fell short. What the user stated stays.
#pragma once

#include "rt/auto/goal.h"

namespace shoal::rt {

// What the latest round says of the best way to grow.
struct GrowthHints {
  bool sweepsAgree = false;  // so more of them are as good as larger ones
  bool nestedNoise = false;  // each sweep has a random answer to a query, which only more sweeps average out
  bool walks = false;        // chains have parameters to move, which more particles would not speed up
  double ess = 0;            // the least
  double scalars = 1;        // in a draw
};

Settings firstEffort(Method method, Settings asked, const Goal& goal, const GrowthHints& hints);

// With about `factor` times the work, or the same where nothing may change.
Settings scaledEffort(Settings settings, double factor, const Goal& goal, const GrowthHints& hints);

// The particles of all the sweeps, or the iterations of all the chains.
double sizeOf(const Settings& settings);
double drawsOf(const Settings& settings);  // that are kept

// Roughly what one unit of sizeOf costs, where a particle of a large sweep costs 1. `latest` may be empty.
double unitCost(const Settings& settings, const Outcome& latest, int64_t checkpoints);

}  // namespace shoal::rt
