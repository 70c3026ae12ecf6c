// The state of a particle Gibbs chain, and its updates between sweeps. Continuous parameters stand outside
// the sweep and take a random walk. The others are draws of the path, and are proposed from their priors.
#pragma once

#include "rt/chains/conditional_sweep.h"
#include "rt/chains/walk.h"

namespace shoal::rt {

class RetainedRun {
 public:
  explicit RetainedRun(Job& job);

  // As Chain::start.
  bool start(Random& random, ConditionalSweep& sweep, bool prints);
  // Before the first sweep of warm-up: looks for parameters that suit the data, and takes a new path there.
  void findPlace(Random& random, ConditionalSweep& sweep);
  // Swaps in the path that a sweep has chosen, if it has one, and moves the parameters.
  void update(Random& random, const Iteration& iteration, Path* chosen);

  bool hasParameters() const { return walk_.moves(); }
  ParameterValues& parameters() { return walk_.current(); }
  const Path& path() const { return path_; }
  const Row& row() const { return row_; }
  double logDensity() const { return logDensity_ + walk_.current().logPrior(); }
  double harshest() const { return harshest_; }  // when it was last scored
  void describe(Draws& draws) const;

 private:
  bool takePath(Random& random, ConditionalSweep& sweep, bool prints);
  bool rescore(const Path& path);
  void redraw(Random& random, size_t draw);
  void redrawParameters(Random& random);
  void moveParameters(Random& random, const Iteration& iteration);

  Job& job_;
  ParameterWalk walk_;
  Rerun rerun_;
  Path path_;
  Row row_;
  double logDensity_ = 0;               // given the parameters
  std::vector<size_t> parameterDraws_;  // those of the path's draws that are parameters
  double harshest_ = 0;
  Rate updated_;
};

}  // namespace shoal::rt
