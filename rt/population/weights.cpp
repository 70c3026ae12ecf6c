#include "rt/population/weights.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "rt/population/particle.h"
#include "rt/population/vectors.h"

namespace shoal::rt {
namespace {

// Adding this to a smaller number rounds it, and leaves the integer in the low bits.
constexpr double kRounder = 0x1.8p52;
// A relative log weight below this counts as zero. Even its square is no subnormal, which would be slow.
constexpr double kNegligible = -300;

// For x <= 0, to a relative error of 1e-13. With r the remainder modulo log 2, the polynomial interpolates
// (exp(r) - 1 - r) / r^2 at eight Chebyshev nodes.
template <int kWidth>
SHOAL_INLINE Vector<double, kWidth> clampedExp(const Vector<double, kWidth>& x) {
  using Reals = Vector<double, kWidth>;
  using Bits = Vector<uint64_t, kWidth>;
  const Reals rounded = x * std::numbers::log2e + kRounder;
  const Reals r = x - (rounded - kRounder) * std::numbers::ln2;
  const Reals r2 = r * r;
  Reals series = r * 2.76175739776573e-06 + 2.486788029453951e-05;
  series = series * r2 + (r * 0.0001984122458585481 + 0.0013888839095384945);
  series = series * r2 + (r * 0.008333333344207954 + 0.04166666678632046);
  series = series * r2 + (r * 0.16666666666662583 + 0.4999999999995508);
  series = series * r2 + (r + 1);
  const Bits scaled = __builtin_bit_cast(Bits, series) + (__builtin_bit_cast(Bits, rounded) << 52);
  return __builtin_bit_cast(Reals, scaled & __builtin_bit_cast(Bits, x > kNegligible));
}

template <class V>
SHOAL_INLINE V larger(const V& left, const V& right) {
  return left > right ? left : right;
}

// By halves, since one lane after another would take as long as a small block's loop.
template <class V>
SHOAL_INLINE double greatestLane(const V& vector) {
  if constexpr (kLanesOf<V> == 2) {
    return std::max(double{vector.x}, double{vector.y});
  } else {
    return greatestLane(larger(+vector.lo, +vector.hi));
  }
}

template <class V>
SHOAL_INLINE double sumOfLanes(const V& vector) {
  if constexpr (kLanesOf<V> == 2) {
    return vector.x + vector.y;
  } else {
    return sumOfLanes(vector.lo + vector.hi);
  }
}

template <int kHalf = 1, class V>
SHOAL_INLINE V runningSums(const V& vector) {
  if constexpr (kHalf == kLanesOf<V>) {
    return vector;
  } else {
    return runningSums<2 * kHalf>(vector + fromLowerHalves<kHalf>(vector, V{}));
  }
}

struct Greatest {
  template <int kWidth>
  SHOAL_INLINE static double run(const double* logs, uint32_t count) {
    constexpr int kSpan = 4 * kWidth;
    Vector<double, kSpan> greatest = kDead;
    for (uint32_t i = 0; i < count; i += kSpan) greatest = larger(greatest, loadVector<kSpan>(logs + i));
    return greatestLane(greatest);
  }
};

struct Exponentiate {
  template <int kWidth>
  SHOAL_INLINE static std::pair<double, double> run(const double* logs, uint32_t count, double greatest,
                                                    double* relative) {
    constexpr int kSpan = 2 * kWidth;  // two chains of operations at once
    Vector<double, kSpan> sums = 0, squares = 0;
    for (uint32_t i = 0; i < count; i += kSpan) {
      const auto weights = clampedExp<kSpan>(loadVector<kSpan>(logs + i) - greatest);
      storeVector(relative + i, weights);
      sums += weights;
      squares += weights * weights;
    }
    return {sumOfLanes(sums), sumOfLanes(squares)};
  }
};

// Running sums in fixed point, which unlike those of reals can be regrouped and stay exactly monotone.
struct Accumulate {
  template <int kWidth>
  SHOAL_INLINE static void run(const double* weights, uint32_t count, double scale, uint64_t start,
                               int fraction, uint32_t end, uint32_t* firstChild) {
    constexpr int kSpan = std::max(kWidth, 4);
    using Sums = Vector<uint64_t, kSpan>;
    using Indices = Vector<uint32_t, kSpan>;
    Sums before = start;
    for (uint32_t i = 0; i < count; i += kSpan) {
      const Sums own = __builtin_bit_cast(Sums, loadVector<kSpan>(weights + i) * scale + kRounder) -
                       std::bit_cast<uint64_t>(kRounder);
      const Sums sums = runningSums(own);
      const Indices first = __builtin_convertvector((before + sums - own) >> fraction, Indices);
      storeVector(firstChild + i, __builtin_elementwise_min(first, Indices(end)));
      before += spreadLast(sums);
    }
  }
};

}  // namespace

double logSumExp(std::span<const double> logs) {
  if (logs.empty()) return kDead;
  const double greatest = std::ranges::max(logs);
  double total = 0;
  for (const double log : logs) total += std::exp(log - greatest);
  return greatest + std::log(total);
}

Weights::Weights(Blocks blocks)
    : blocks_(blocks), logs_(padded(blocks.particles())), relative_(logs_.size()), sums_(blocks.count()) {
  std::fill(logs_.begin() + blocks.particles(), logs_.end(), kDead);
}

void Weights::reset(Block block) { std::fill_n(&logs_[block.begin], block.size(), 0.0); }

void Weights::findGreatest(size_t block) {
  sums_[block].greatest =
      Vectorised<Greatest>::call(&logs_[blocks_[block].begin], blocks_[block].paddedSize());
}

void Weights::sum(size_t block) {
  findGreatest(block);
  Sums& sums = sums_[block];
  const Block range = blocks_[block];
  const auto totals =
      Vectorised<Exponentiate>::call(&logs_[range.begin], range.paddedSize(),
                                     sums.greatest == kDead ? 0 : sums.greatest, &relative_[range.begin]);
  sums.sum = totals.first;
  sums.squares = totals.second;
}

bool Weights::allDead() const {
  return std::ranges::all_of(sums_, [](const Sums& sums) { return sums.greatest == kDead; });
}

void Weights::combine() {
  const double greatest = std::ranges::max(sums_, {}, &Sums::greatest).greatest;
  double squares = 0;
  total_ = 0;
  for (Sums& sums : sums_) {
    sums.scale = clampedExp<1>(sums.greatest - greatest).x;
    sums.before = total_;
    total_ += sums.sum * sums.scale;
    squares += sums.squares * sums.scale * sums.scale;
  }
  logMean_ = greatest + std::log(total_ / blocks_.particles());
  ess_ = total_ * total_ / squares;
}

std::vector<double> Weights::normalised() const {
  std::vector<double> weights(blocks_.particles());
  for (size_t block = 0; block < sums_.size(); ++block) {
    const double scale = sums_[block].scale / total_;
    for (uint32_t i = blocks_[block].begin, end = blocks_[block].end; i < end; ++i)
      weights[i] = relative_[i] * scale;
  }
  return weights;
}

double Weights::shareBelow(uint32_t slot, double fraction) const {
  const size_t block = slot / blocks_[0].size();
  const double within =
      std::reduce(&relative_[blocks_[block].begin], &relative_[slot]) + fraction * relative_[slot];
  return (sums_[block].before + within * sums_[block].scale) / total_;
}

uint32_t Weights::select(double share) const {
  size_t block = 0;
  for (size_t later = 0; later < sums_.size() && sums_[later].before <= share * total_; ++later)
    if (sums_[later].sum * sums_[later].scale > 0) block = later;
  double left = (share * total_ - sums_[block].before) / sums_[block].scale;
  uint32_t slot = blocks_[block].begin;
  for (const uint32_t last = blocks_[block].end - 1; slot < last && left >= relative_[slot]; ++slot)
    left -= relative_[slot];
  while (relative_[slot] == 0) --slot;  // rounding has passed the last that lives
  return slot;
}

// Where a block's children start, as a real number.
double Weights::position(size_t block, double offset) const {
  const double count = blocks_.particles();
  if (block == sums_.size() || sums_[block].before == total_) return count;
  return std::min(count, sums_[block].before / total_ * count + offset);
}

uint32_t Weights::placeOffspring(size_t block, double offset, uint32_t* firstChild) const {
  const Block range = blocks_[block];
  const int fraction = 50 - std::bit_width(blocks_.particles());
  const double unit = double(uint64_t{1} << fraction);
  const auto end = uint32_t(position(block + 1, offset));
  Vectorised<Accumulate>::call(
      &relative_[range.begin], range.paddedSize(), sums_[block].scale / total_ * blocks_.particles() * unit,
      uint64_t(position(block, offset) * unit), fraction, end, firstChild + range.begin);
  // Whatever rounding leaves over goes to the last living particle, and never to a dead one after it.
  for (uint32_t i = range.begin + range.paddedSize(); i > range.begin && relative_[i - 1] == 0; --i)
    firstChild[i - 1] = end;
  return end;
}

}  // namespace shoal::rt
