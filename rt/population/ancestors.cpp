#include "rt/population/ancestors.h"

#include <algorithm>

#include "rt/population/vectors.h"

namespace shoal::rt {
namespace {

struct RunningMaximum {
  template <int kWidth>
  SHOAL_INLINE static void run(uint32_t* values, uint32_t count) {
    using Values = Vector<uint32_t, 8>;
    Values before = 0;
    for (uint32_t i = 0; i < count; i += 8) {
      Values own = loadVector<8>(values + i);
      own = __builtin_elementwise_max(own, __builtin_shufflevector(own, own, 0, 0, 2, 2, 4, 4, 6, 6));
      own = __builtin_elementwise_max(own, __builtin_shufflevector(own, own, 0, 1, 1, 1, 4, 5, 5, 5));
      own = __builtin_elementwise_max(own, __builtin_shufflevector(own, own, 0, 1, 2, 3, 3, 3, 3, 3));
      storeVector(values + i, __builtin_elementwise_max(own, before));
      before = __builtin_elementwise_max(before, own.s77777777);
    }
  }
};

// Has no branch that depends on the data: each ancestor marks where its run starts, a later one overwrites
// the mark of one without descendants, and a running maximum fills the rest.
template <class Visit>
SHOAL_INLINE void findAncestors(Runs runs, Block block, uint32_t* indices, Visit visit) {
  const uint32_t* starts = runs.starts;
  size_t ancestor = std::lower_bound(starts, starts + runs.ancestors, block.begin) - starts;
  std::fill_n(indices, block.paddedSize(), 0);
  if (ancestor > 0) indices[0] = ancestor - 1;
  for (size_t start = 0; (start = starts[ancestor]) < block.end; ++ancestor) {
    indices[start - block.begin] = ancestor;
    visit(ancestor, start);
  }
  Vectorised<RunningMaximum>::call(indices, block.paddedSize());
}

}  // namespace

void Ancestors::gather(Runs runs, const Word* from, Word* to) {
  if (foundFor_ != runs.starts) findAncestors(runs, block_, indices_, [](size_t, size_t) {});
  foundFor_ = runs.starts;
  to += block_.begin;
#pragma clang loop vectorize(disable) unroll_count(8)
  for (size_t i = 0, count = block_.paddedSize(); i < count; ++i) to[i] = from[indices_[i]];
}

// Siblings split now. Others split when their parents did, which is the least of the splits between those.
void Ancestors::split(Runs runs, const Splitting& splitting) {
  const uint32_t* before = splitting.before;
  uint32_t* after = splitting.after;
  std::fill_n(after + block_.begin, block_.size(), splitting.resampling);
  uint32_t least = UINT32_MAX;
  size_t previousStart = SIZE_MAX;
  findAncestors(runs, block_, indices_, [&](size_t parent, size_t start) {
    const uint32_t forget = -uint32_t(start != previousStart);
    after[start] = least = std::min(least | forget, before[parent]);
    previousStart = start;
  });
  foundFor_ = runs.starts;
}

}  // namespace shoal::rt
