#include "rt/random/normal.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "rt/abi.h"

namespace shoal::rt {
namespace {

using Table = std::array<double, kNormalLayers + 1>;

// Where the tail starts: the one value for which layers of equal area end exactly at the mode.
constexpr double kTail = 4.038849846109505;

double density(double x) { return std::exp(-x * x / 2); }

Table layerWidths() noexcept {
  const double area =
      kTail * density(kTail) + std::sqrt(std::numbers::pi / 2) * std::erfc(kTail / std::numbers::sqrt2);
  Table widths{area / density(kTail), kTail};
  for (int i = 1; i + 1 < kNormalLayers; ++i)
    widths[i + 1] = std::sqrt(-2 * std::log(density(widths[i]) + area / widths[i]));
  return widths;
}

Table layerFloors() noexcept {
  Table floors{};
  for (int i = 1; i <= kNormalLayers; ++i) floors[i] = density(shoal_normal_widths[i]);
  return floors;
}

}  // namespace

const Table shoal_normal_widths = layerWidths();

namespace {

const Table kFloors = layerFloors();

double uniform(uint64_t& stream) { return (double(mix(stream += kDrawStride) >> 12) + 0.5) * 0x1p-52; }

// Marsaglia (1964).
double tail(uint64_t& stream) {
  for (;;) {
    const double excess = -std::log(uniform(stream)) / kTail;
    if (-2 * std::log(uniform(stream)) > excess * excess) return kTail + excess;
  }
}

double finish(uint64_t& stream, double x) {
  for (uint64_t layer = mix(stream) % kNormalLayers;;) {
    if (layer == 0) return std::copysign(tail(stream), x);
    if (kFloors[layer] + uniform(stream) * (kFloors[layer + 1] - kFloors[layer]) < density(x)) return x;
    const uint64_t bits = mix(stream += kDrawStride);
    layer = bits % kNormalLayers;
    x = (double(bits >> 12) * 0x1p-51 - 1) * shoal_normal_widths[layer];
    if (std::abs(x) < shoal_normal_widths[layer + 1]) return x;
  }
}

}  // namespace

void shoal_normal_rest(uint64_t lanes, uint64_t* streams, double* values) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    values[lane] = finish(streams[lane], values[lane]);
  }
}

}  // namespace shoal::rt
