// What the user asked of a run besides its Settings, which cannot tell a default from a choice.
#pragma once

#include <optional>

#include "rt/inference.h"

namespace shoal::rt {

constexpr double kGreatestRHat = 1.01;
constexpr double kGreatestEvidenceError = 0.1;
constexpr double kDefaultSeconds = 60;
// Eight chains all start in the same one of two equal modes less than once in a hundred runs.
constexpr int64_t kChosenChains = 8;

struct Goal {
  bool statesEss = false;  // Settings::targetEss
  std::optional<double> seconds;
  bool statesParticles = false;
  bool statesRepeat = false;
  bool statesSamples = false;  // or their thinning
  bool statesWarmup = false;
  bool statesChains = false;

  bool statesChainEffort() const { return statesSamples || statesWarmup || statesChains; }
  // Whether the effort is chosen by inference. Otherwise the run is made as told.
  bool grows(Method method) const {
    return statesEss || (method == Method::Auto && !statesParticles && !statesRepeat && !statesChainEffort());
  }
};

}  // namespace shoal::rt
