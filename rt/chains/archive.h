// Earlier states of a chain, whose differences have the posterior's correlations. A step along one moves all
// the continuous draws at once (ter Braak and Vrugt 2008). It is symmetric as long as the archive stays as it
// is.
#pragma once

#include <cmath>
#include <vector>

#include "rt/chains/random.h"
#include "rt/chains/trace.h"

namespace shoal::rt {

// A sampler piles all the mass beyond the range of a real on its ends, which only draws from the prior
// respect.
inline bool isWalkable(double value) { return std::abs(value) > 1e-290 && std::abs(value) < 1e290; }

class Archive {
 public:
  // For each step of warm-up. It keeps a few states, spread over the later part of those that it has seen.
  void offer(const Trace& trace);
  bool isReady() const { return states_.size() >= 2; }

  // The trace with `scale` times a random difference added; it borrows the objects, and has the old
  // densities. Null if a draw would move to or from a value that is not walkable.
  const Trace* shifted(const Trace& trace, double scale, Random& random);

 private:
  std::vector<Trace> states_;
  size_t offers_ = 0, nextKept_ = 0, kept_ = 0;
  Trace shifted_;
};

// Otherwise the opposite step would not lead back.
bool makeSameDraws(const Trace& from, const Trace& to);

}  // namespace shoal::rt
