// Finds the bulk of a posterior and its shape, before a walk begins. A walk alone needs thousands of steps
// for that if it starts far away, or if the scales differ by orders of magnitude.
//
// A survey searches along one direction after another for the length over which the log density falls by a
// few units, fits a parabola there, and draws its next point from that Gaussian. So it follows a Gibbs
// sampler to the bulk, and not an optimiser into the neck of a funnel. Second differences then make the
// directions conjugate. It is no exact kernel, and belongs to warm-up.
#pragma once

#include <functional>
#include <optional>

#include "rt/chains/matrix.h"
#include "rt/chains/random.h"

namespace shoal::rt {

// The points centre + axes * z, for standard normal z.
struct Ellipsoid {
  Vector centre;
  Matrix axes;
};

struct Terrain {
  std::function<double(const Vector& position)> logPrior;  // -inf outside the support
  // At the latest position that `logPrior` was given. It may be a noisy estimate.
  std::function<double()> logLikelihood;
};

struct SurveyPlan {
  Vector lengths;  // of the first steps along each coordinate
  int64_t cycles;  // at most; it stops after one that has gained no more than chance would
  bool correlates = true;
};

// Moves `position`. Gives no shape if the likelihood is too often zero at one and the same point.
// An Error from the terrain marks a point to avoid: the survey tries some that no chain would.
std::optional<Ellipsoid> survey(const Terrain& terrain, const SurveyPlan& plan, Vector& position,
                                Random& random);

}  // namespace shoal::rt
