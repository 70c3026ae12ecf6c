// Foresees which groups of Gaussians will differ between particles once they are marginalised. Shapes are
// only found later; this chooses between stores that are all correct, so it may err.
#pragma once

#include "passes/marginalize/groups.h"

namespace shoal::passes::conjugate {

struct Forecast {
  GroupSet divergent;  // which of their values are joined depends on a draw
  GroupSet heavy;      // their covariances do
  GroupSet varying;    // those or their means do, leaving aside what is realised
};

Forecast forecastShapes(const Flow& flow, const Groups& groups, const Copy& copy, const ir::Effects& effects);

}  // namespace shoal::passes::conjugate
