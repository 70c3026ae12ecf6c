// From runs of descendants to each particle's ancestor. Resampling keeps particles in the order of their
// parents, so the descendants of any ancestor are consecutive, however many generations lie between.
#pragma once

#include <cstdint>

#include "rt/abi.h"
#include "rt/population/block.h"

namespace shoal::rt {

// Ancestor a has the descendants from starts[a] to starts[a + 1]. starts[ancestors] is how many there are.
struct Runs {
  const uint32_t* starts = nullptr;
  uint32_t ancestors = 0;
};

// One resampling's effect on the genealogy, in which splits[i] is the number of the resampling at which
// particles i - 1 and i last shared an ancestor.
struct Splitting {
  const uint32_t* before;
  uint32_t* after;
  uint32_t resampling;
};

// The ancestors of one block's particles.
class Ancestors {
 public:
  explicit Ancestors(Block block) : block_(block) {}

  // Gives each of the block's particles its ancestor's word.
  void gather(Runs runs, const Word* from, Word* to);
  void split(Runs runs, const Splitting& splitting);

 private:
  Block block_;
  const uint32_t* foundFor_ = nullptr;
  alignas(64) uint32_t indices_[kLargestBlock];
};

}  // namespace shoal::rt
