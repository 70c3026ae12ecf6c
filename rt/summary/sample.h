// Several sweeps or chains seen as one weighted sample, whose draws are numbered from the first sweep on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rt/inference.h"

namespace shoal::rt {

// Consecutive draws with one value, and positive weight.
struct DrawRun {
  Word value;
  double mass;
  uint32_t begin;
  uint32_t end;
};

class Sample {
 public:
  enum class Kind : uint8_t { Particles, Chains, Exact };

  // How far apart two draws are in the genealogy is the number of resamplings to undo before they are one
  // particle, or else one of these.
  static constexpr uint32_t kUnrelated = UINT32_MAX - 1;
  static constexpr uint32_t kOtherSweep = UINT32_MAX;

  struct Sweep {
    const Draws* draws;
    double share;  // of the whole weight
    uint32_t begin;
    uint32_t end;
    bool severalFounders;
  };

  Sample(std::span<const Draws> sweeps, Kind kind);
  explicit Sample(const Outcome& outcome);

  Kind kind() const { return kind_; }
  const std::vector<Sweep>& sweeps() const { return sweeps_; }
  uint32_t size() const { return uint32_t(distances_.size()); }
  uint32_t resamplings() const { return resamplings_; }

  // The weight of the draws from `begin` to `end`, which are in this sweep. Zero only if each of theirs is.
  double mass(const Sweep& sweep, uint32_t begin, uint32_t end) const {
    constexpr double kSafeFromCancellation = 1e-6;
    const double* weights = sweep.draws->weights.data();
    double sum = end - begin == 1 ? 0 : cumulative_[end] - cumulative_[begin];
    if (sum > kSafeFromCancellation) return sum;
    sum = 0;
    for (uint32_t i = begin; i < end; ++i) sum += weights[i - sweep.begin];
    return sum * sweep.share;
  }

  // Between the last draw of one run and the first of a later one.
  uint32_t distance(const DrawRun& earlier, const DrawRun& later) const {
    return earlier.end == later.begin ? distances_[later.begin]
                                      : greatestDistance(earlier.end, later.begin + 1);
  }
  bool followsRelative(uint32_t draw) const { return distances_[draw] < kUnrelated; }

 private:
  static constexpr uint32_t kBlock = 256;

  uint32_t greatestDistance(uint32_t begin, uint32_t end) const;

  Kind kind_;
  std::vector<Sweep> sweeps_;
  std::vector<double> cumulative_;   // the weight before each draw
  std::vector<uint32_t> distances_;  // from the draw before
  std::vector<uint32_t> blockDistances_;
  uint32_t resamplings_ = 0;
};

// Each sweep's share of the pooled weight.
std::vector<double> sharesOf(std::span<const Draws> sweeps, bool chains);

}  // namespace shoal::rt
