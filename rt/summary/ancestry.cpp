#include "rt/summary/ancestry.h"

#include <algorithm>
#include <array>
#include <bit>

namespace shoal::rt {
namespace {

struct Families {
  double count;      // effective (Kish 1965)
  uint32_t nearest;  // the least distance between two runs
};

Families familiesOf(const Sample& sample, std::span<const DrawRun> runs) {
  uint32_t nearest = Sample::kUnrelated;
  uint32_t nearestChange = Sample::kUnrelated;
  for (size_t r = 1; r < runs.size() && nearestChange > 1; ++r) {
    const uint32_t distance = sample.distance(runs[r - 1], runs[r]);
    nearest = std::min(nearest, distance);
    if (runs[r].value.real != runs[r - 1].value.real) nearestChange = std::min(nearestChange, distance);
  }
  double squares = 0;
  double family = runs.front().mass;
  for (size_t r = 1; r < runs.size(); ++r) {
    const bool ends = nearest == nearestChange || sample.distance(runs[r - 1], runs[r]) >= nearestChange;
    squares += ends ? family * family : 0;
    family = runs[r].mass + (ends ? 0 : family);
  }
  return {std::max(1.0, 1 / (squares + family * family)), nearest};
}

// The sums over all the runs before a boundary between two.
struct Boundary {
  double mass = 0;
  double deviation = 0;
  uint32_t levels = 0;  // it separates the groups of this many
};

}  // namespace

// Grouping by ancestor at a fixed lag (Olsson and Douc 2019) is too low when the lag is short, and decays to
// zero when it is long, so this takes the largest over lags 0, 1, 2, 4, ..., founders and sweeps. Each level
// keeps some boundaries of the level below, which are sifted without branches, a block at a time.
Worth worthOf(const Sample& sample, std::span<const DrawRun> runs, double mean, double scale) {
  const auto [families, nearest] = familiesOf(sample, runs);
  if (scale == 0 || families == 1) return {families, families};

  const uint32_t lags = std::bit_width(sample.resamplings()) + 1;  // level `lags` is the founders
  const auto levelsSplitBy = [&](uint32_t distance) {
    const uint32_t ofLags = std::bit_width(2 * uint64_t{distance} - 1);
    return std::min(lags, ofLags) + (distance >= Sample::kUnrelated) + (distance == Sample::kOtherSweep);
  };
  struct Level {
    Boundary last;
    GroupedVariance total;
  };
  std::array<Level, 36> levels{};
  const uint32_t firstLevel = levelsSplitBy(nearest) - 1;  // those below it are the same
  std::array<Boundary, 256> block;
  Boundary sums;
  double spread = 0;
  for (size_t r = 0; r < runs.size();) {
    size_t count = 0;
    for (; count < block.size() && r < runs.size(); ++r) {
      const double centred = runs[r].value.real * scale - mean * scale;
      spread += runs[r].mass * centred * centred;
      const uint32_t distance =
          r + 1 < runs.size() ? sample.distance(runs[r], runs[r + 1]) : Sample::kOtherSweep;
      sums = {sums.mass + runs[r].mass, sums.deviation + runs[r].mass * centred, levelsSplitBy(distance)};
      block[count++] = sums;
    }
    for (uint32_t l = firstLevel; count > 0; ++l) {
      Level level = levels[l];
      size_t kept = 0;
      for (const Boundary boundary : std::span(block).first(count)) {
        level.total.add(boundary.mass - level.last.mass, boundary.deviation - level.last.deviation);
        block[kept] = level.last = boundary;
        kept += boundary.levels > l + 1;
      }
      levels[l] = level;
      count = kept;
    }
  }
  double variance = 0;
  for (const Level& level : levels) variance = std::max(variance, level.total.variance());
  if (variance == 0) return {families, families};
  const double unbiasedSpread = spread / (1 - 1 / families);
  return {std::clamp(unbiasedSpread / variance, 1.0, families), families};
}

}  // namespace shoal::rt
