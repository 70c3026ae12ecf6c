#include "rt/population/ancestors.h"

#include <immintrin.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "rt/heap/memory.h"
#include "rt/population/vectors.h"

namespace shoal::rt {
namespace {

template <int kHalf = 1, class V>
SHOAL_INLINE V runningMaxima(const V& values) {
  if constexpr (kHalf == kLanesOf<V>) {
    return values;
  } else {
    return runningMaxima<2 * kHalf>(
        __builtin_elementwise_max(values, fromLowerHalves<kHalf>(values, values)));
  }
}

// The lesser of each value and the earlier one, where the two have the same key.
template <class V>
SHOAL_INLINE V leastByKey(const V& values, const V& keys, const V& earlierValues, const V& earlierKeys) {
  return keys == earlierKeys ? __builtin_elementwise_min(values, earlierValues) : values;
}

// Each lane's least value so far among the lanes with its key, which are consecutive.
template <int kHalf = 1, class V>
SHOAL_INLINE V runningMinima(const V& values, const V& keys) {
  if constexpr (kHalf == kLanesOf<V>) {
    return values;
  } else {
    return runningMinima<2 * kHalf>(
        leastByKey(values, keys, fromLowerHalves<kHalf>(values, values), fromLowerHalves<kHalf>(keys, keys)),
        keys);
  }
}

struct FillRuns {
  template <int kWidth>
  SHOAL_INLINE static void run(uint32_t* marks, uint32_t count) {
    constexpr int kSpan = 2 * kWidth;
    Vector<uint32_t, kSpan> before = 0;
    for (uint32_t i = 0; i < count; i += kSpan) {
      const auto own = runningMaxima(loadVector<kSpan>(marks + i));
      storeVector(marks + i, __builtin_elementwise_max(own, before));
      before = __builtin_elementwise_max(before, spreadLast(own));
    }
  }
};

constexpr uint32_t kCachedAncestors = 1 << 18;

// The ancestors whose runs start in a block.
struct Starters {
  Starters(Runs runs, Block block) : first(firstFrom(runs, block.begin)), end(firstFrom(runs, block.end)) {}

  // Each step of a plain search in a large population would wait for memory. So this finds a block of
  // ancestors, by the few words that neighbours look at too, and fetches all of it at once.
  static uint32_t firstFrom(Runs runs, uint32_t slot) {
    const uint32_t *from = runs.starts, *to = from + runs.ancestors;
    if (runs.ancestors > kCachedAncestors) {
      const auto blocks = std::views::iota(1U, (runs.ancestors + kLargestBlock - 1) / kLargestBlock);
      const auto found = std::ranges::partition_point(
          blocks, [&](uint32_t block) { return from[block * kLargestBlock] < slot; });
      from += (found - blocks.begin()) * kLargestBlock;
      to = from + std::min<ptrdiff_t>(to - from, kLargestBlock);
      for (ptrdiff_t i = 0; i < to - from; i += kCacheLine / sizeof *from) __builtin_prefetch(from + i);
    }
    return std::lower_bound(from, to, slot) - runs.starts;
  }

  uint32_t first, end;
};

// Has no branch that depends on the data: each ancestor marks where its run starts, a later one overwrites
// the mark of one without descendants, and a running maximum fills the rest.
template <class Mark>
SHOAL_INLINE void findAncestors(Runs runs, Block block, uint32_t* indices, Mark mark) {
  const Starters starters(runs, block);
  std::fill_n(indices, block.paddedSize(), 0);
  if (starters.first > 0) indices[0] = starters.first - 1;
  mark(starters);
  Vectorised<FillRuns>::call(indices, block.paddedSize());
}

// A first child split from its neighbour when their parents did, which is the least of the splits between
// those.
struct MarkSplits {
  template <int kWidth>
  SHOAL_INLINE static void run(const uint32_t* starts, Starters starters, Splitting splitting,
                               uint32_t* marks, uint32_t begin) {
    constexpr int kSpan = 2 * kWidth;
    constexpr uint32_t kBatch = 2048;
    Vector<uint32_t, kSpan> lastStart = UINT32_MAX, lastLeast = 0;
    alignas(64) uint32_t merged[kBatch];
    for (uint32_t batch = starters.first / kSpan * kSpan; batch < starters.end; batch += kBatch) {
      const uint32_t end = std::min(starters.end, batch + kBatch);
      for (uint32_t i = batch; i < end; i += kSpan) {
        const auto keys = loadVector<kSpan>(starts + i);
        const auto own = runningMinima(loadVector<kSpan>(splitting.before + i), keys);
        const auto least = leastByKey(own, keys, lastLeast, lastStart);
        storeVector(merged + (i - batch), least);
        lastStart = spreadLast(keys);
        lastLeast = spreadLast(least);
      }
#pragma clang loop vectorize(disable) unroll_count(4)
      for (size_t parent = std::max(batch, starters.first); parent < end; ++parent) {
        const size_t start = starts[parent];
        marks[start - begin] = parent;
        splitting.after[start] = merged[parent - batch];
      }
    }
  }
};

constexpr uint32_t kGroup = Ancestors::kGroup;

void gatherGroup(const uint32_t* indices, const Word* from, Word* to) {
#pragma clang loop vectorize(disable) unroll(full)
  for (uint32_t i = 0; i < kGroup; ++i) to[i] = from[indices[i]];
}

// Right for each group whose ancestors lie within two registers of its first.
SHOAL_AVX512 void permuteGroups(const uint32_t* indices, uint32_t count, const Word* from, Word* to) {
  for (uint32_t i = 0; i < count; i += kGroup) {
    const Word* first = from + indices[i];
    const __m512i offsets = _mm512_cvtepu32_epi64(
        _mm256_sub_epi32(_mm256_loadu_epi32(indices + i), _mm256_set1_epi32(int(indices[i]))));
    _mm512_storeu_si512(to + i, _mm512_permutex2var_epi64(_mm512_loadu_si512(first), offsets,
                                                          _mm512_loadu_si512(first + kGroup)));
  }
}

}  // namespace

void Ancestors::gather(Runs runs, const Word* from, Word* to) {
  if (foundFor_ != runs.starts) {
    findAncestors(runs, block_, indices_, [&](Starters starters) {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (size_t ancestor = starters.first, begin = block_.begin; ancestor < starters.end; ++ancestor)
        indices_[runs.starts[ancestor] - begin] = ancestor;
    });
    foundFor_ = runs.starts;
    gathers_ = 0;
  }
  to += block_.begin;
  // Sorting the groups does not pay for a single column.
  if (++gathers_ == 1) {
    for (uint32_t i = 0, count = block_.paddedSize(); i < count; i += kGroup)
      gatherGroup(indices_ + i, from, to + i);
    return;
  }
  if (gathers_ == 2) sortGroups(runs);
  if (permuted_ > 0) permuteGroups(indices_, permuted_, from, to);
  for (const uint32_t i : std::span(scattered_, scatteredCount_)) gatherGroup(indices_ + i, from, to + i);
}

// Ancestors are in order, so those of a group are mostly close together.
void Ancestors::sortGroups(Runs runs) {
  static const bool kPermutes = bestInstructionSet() == InstructionSet::Avx512;
  const uint32_t count = block_.paddedSize();
  permuted_ = kPermutes ? count : 0;
  while (permuted_ > 0 && indices_[permuted_ - kGroup] + 2 * kGroup > runs.ancestors) permuted_ -= kGroup;
  uint32_t scattered = 0;
  for (uint32_t i = 0; i < count; i += kGroup) {
    scattered_[scattered] = i;
    scattered += i >= permuted_ || indices_[i + kGroup - 1] - indices_[i] >= 2 * kGroup;
  }
  scatteredCount_ = scattered;
}

void Ancestors::split(Runs runs, const Splitting& splitting) {
  std::fill_n(splitting.after + block_.begin, block_.size(), splitting.resampling);  // siblings split now
  findAncestors(runs, block_, indices_, [&](Starters starters) {
    Vectorised<MarkSplits>::call(runs.starts, starters, splitting, indices_, block_.begin);
  });
  foundFor_ = runs.starts;
  gathers_ = 0;
}

}  // namespace shoal::rt
