// One sweep of conditional SMC, from a retained run to the next.
#pragma once

#include "rt/chains/rerun.h"
#include "rt/population/conditioning.h"

namespace shoal::rt {

class ConditionalSweep {
 public:
  ConditionalSweep(Job& job, uint32_t particles, bool samplesAncestors);

  // Without `retained` it is an ordinary sweep. Gives the log evidence, which is -inf if every particle died.
  double run(uint64_t key, ParameterValues& parameters, const Path* retained, bool prints = false);
  Path& chosen() { return chosen_; }  // a particle of the latest sweep, drawn by weight
  uint32_t particles() const { return population_.particles(); }
  void spaceJoins() { conditioning_.spaceJoins(); }
  bool foundMarkov() const { return conditioning_.isMarkov(); }
  int64_t deathSite() const { return population_.deathSite(); }

 private:
  double join(uint32_t slot);

  Run& run_;
  Progress& progress_;
  Population population_;
  Conditioning conditioning_;
  Rerun rerun_;
  ParameterValues* parameters_ = nullptr;
  Buffer<Choice> prefix_;
  Path chosen_;
};

}  // namespace shoal::rt
