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
// particles i - 1 and i last shared an ancestor. `before` is padded, and so are the runs' starts.
struct Splitting {
  const uint32_t* before;
  uint32_t* after;
  uint32_t resampling;
};

// The ancestors of one block's particles.
class Ancestors {
 public:
  static constexpr uint32_t kGroup = 8;  // particles that are gathered together

  explicit Ancestors(Block block) : block_(block) {}

  // Gives each of the block's particles its ancestor's word.
  void gather(Runs runs, const Word* from, Word* to);
  void split(Runs runs, const Splitting& splitting);

 private:
  void sortGroups(Runs runs);

  Block block_;
  const uint32_t* foundFor_ = nullptr;
  uint32_t gathers_ = 0;   // by those runs
  uint32_t permuted_ = 0;  // so many particles are gathered by permuting registers
  uint32_t scatteredCount_ = 0;
  uint32_t scattered_[kLargestBlock / kGroup];  // the groups that are then gathered word by word
  alignas(64) uint32_t indices_[kLargestBlock];
};

}  // namespace shoal::rt
