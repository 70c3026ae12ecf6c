#include "rt/summary/ancestry.h"

#include <algorithm>
#include <array>
#include <bit>

namespace shoal::rt {
namespace {

// The effective number of families (Kish 1965).
double countFamilies(const Sample& sample, std::span<const Run> runs) {
  uint32_t nearestChange = Sample::kUnrelated;
  for (size_t r = 1; r < runs.size() && nearestChange > 1; ++r) {
    if (runs[r].value.real != runs[r - 1].value.real) {
      nearestChange = std::min(nearestChange, sample.distance(runs[r - 1], runs[r]));
    }
  }
  double squares = 0;
  double family = runs.front().mass;
  for (size_t r = 1; r < runs.size(); ++r) {
    const double ended = double(sample.distance(runs[r - 1], runs[r]) >= nearestChange) * family;
    squares += ended * ended;
    family = family - ended + runs[r].mass;
  }
  return std::max(1.0, 1 / (squares + family * family));
}

}  // namespace

// Grouping by ancestor at a fixed lag (Olsson and Douc 2019) is too low when the lag is short, and decays to
// zero when it is long, so this takes the largest over lags 0, 1, 2, 4, ..., founders and sweeps. Each
// level's groups are unions of the level's below, and one pass carries them upward.
Worth worthOf(const Sample& sample, std::span<const Run> runs, double mean, double scale) {
  const double families = countFamilies(sample, runs);
  if (scale == 0) return {families, families};

  struct Level {
    double mass = 0;
    double deviation = 0;
    GroupedVariance total;
  };
  std::array<Level, 36> levels{};
  const uint32_t lags = std::bit_width(sample.resamplings()) + 1;  // level `lags` is the founders
  const auto levelsSplitBy = [&](uint32_t distance) {
    if (distance >= Sample::kUnrelated) return lags + 1 + (distance - Sample::kUnrelated);
    return std::min(lags, uint32_t(std::bit_width(distance - 1)) + 1);
  };
  double spread = 0;
  for (size_t r = 0; r < runs.size(); ++r) {
    const double centred = runs[r].value.real * scale - mean * scale;
    double mass = runs[r].mass;
    double deviation = mass * centred;
    spread += deviation * centred;
    const uint32_t ending =
        levelsSplitBy(r + 1 < runs.size() ? sample.distance(runs[r], runs[r + 1]) : Sample::kOtherSweep);
    for (uint32_t l = 0; l < ending; ++l) {
      Level& level = levels[l];
      mass += std::exchange(level.mass, 0);
      deviation += std::exchange(level.deviation, 0);
      level.total.add(mass, deviation);
    }
    levels[ending].mass += mass;
    levels[ending].deviation += deviation;
  }
  double variance = 0;
  for (const Level& level : levels) variance = std::max(variance, level.total.variance());
  if (variance == 0 || families == 1) return {families, families};
  const double unbiasedSpread = spread / (1 - 1 / families);
  return {std::clamp(unbiasedSpread / variance, 1.0, families), families};
}

}  // namespace shoal::rt
