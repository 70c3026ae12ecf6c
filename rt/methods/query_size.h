// Judges the sweeps of an `infer(particles: auto)`, as `--method auto` judges those of a model.
#pragma once

#include <vector>

#include "rt/methods/evidence.h"

namespace shoal::rt {

class QueryGauge {
 public:
  // `draws` has no leaves. It is followed by the value of each of its living particles.
  void addSweep(Draws draws);
  void addValue(uint32_t slot, const Array* value);
  void addDeadSweep() { evidence_.add(kDead); }

  bool allDead() const { return sweeps_.empty(); }
  // The factor by which the sweeps should grow; at most 1 if they suffice.
  double shortfall(double targetEss) const;

 private:
  PooledEvidence evidence_;
  std::vector<Draws> sweeps_;
};

}  // namespace shoal::rt
