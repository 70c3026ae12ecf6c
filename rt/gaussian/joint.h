// The algebra of rt/library/beliefs/dense.ppl: a few Gaussians of one particle, in square-root form. Each is
// a mean plus a row of loadings on independent standard noises. Givens rotations condition and compress the
// rows, so no variance can round below zero (the array form of the Kalman filter).
//
// The program names values by nodes. Node 0 is zero. A recent node is an entry on a tape: a sum of two
// earlier ones, perhaps with noise of its own. A belief is an array of reals that the program only hands
// back, apart from its first four: the last mean and variance asked for, and the numbers of pins and of drawn
// noises.
#pragma once

#include "rt/abi.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
namespace shoal::rt {

// `first` is the node of the tape's first entry. The last forecast turned out `miss` standard deviations
// high, and `draws` are the noises that the program has drawn since.

// The belief given that slope * node + sqrt(noise) * z is about to be known.
Object* shoal_joint_forecast(Lane* lane, const Array* belief, const Array* tape, int64_t first, double miss,
                             const Array* draws, double slope, int64_t node, double noise);

// A belief in which the node depends only on drawn noises, of which there may be one more. It ends with the
// node's loadings on them. It does not take their values, so it is uniform if the observations were.
Object* shoal_joint_isolate(Lane* lane, const Array* belief, const Array* tape, int64_t first, double miss,
                            int64_t node);

// A belief about the nodes in `used` alone, for an empty tape. If `files`, it also has *pins*, which are the
// nodes -1, -2, ..., and says how the nodes in `filed` and the old pins depend on them.
Object* shoal_joint_compress(Lane* lane, const Array* belief, const Array* tape, int64_t first, double miss,
                             const Array* draws, const Array* used, const Array* filed, bool files);

// Of the beliefs that have filed something, oldest first: how many noises it takes to draw all that.
int64_t shoal_joint_noises(Lane* lane, const Array* past);
// The values of all that they filed, in order, given the latest pins and then those noises.
Object* shoal_joint_recall(Lane* lane, const Array* past, const Array* given);

}  // namespace shoal::rt
}
// NOLINTEND(readability-identifier-naming)
