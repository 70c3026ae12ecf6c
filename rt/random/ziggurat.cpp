#include "rt/random/ziggurat.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "rt/abi.h"

namespace shoal::rt {
namespace {

double unitInterval(uint64_t bits) { return (double(bits >> 12) + 0.5) * 0x1p-52; }
double uniform(uint64_t& stream) { return unitInterval(mix(stream += kDrawStride)); }

// A tail starts at the one value for which layers of equal area end exactly at the mode.
struct Normal {
  static constexpr double kTail = 4.038849846109505;

  static double density(double x) { return std::exp(-x * x / 2); }
  static double reach(double height) { return std::sqrt(-2 * std::log(height)); }
  static double tailArea() {
    return std::sqrt(std::numbers::pi / 2) * std::erfc(kTail / std::numbers::sqrt2);
  }
  static double across(uint64_t bits) { return double(bits >> 12) * 0x1p-51 - 1; }

  // Marsaglia (1964).
  static double tail(uint64_t& stream) {
    for (;;) {
      const double excess = -std::log(uniform(stream)) / kTail;
      if (-2 * std::log(uniform(stream)) > excess * excess) return kTail + excess;
    }
  }
};

struct Exponential {
  static constexpr double kTail = 9.256164544265545;

  static double density(double x) { return std::exp(-x); }
  static double reach(double height) { return -std::log(height); }
  static double tailArea() { return density(kTail); }
  static double across(uint64_t bits) { return unitInterval(bits); }
  static double tail(uint64_t& stream) { return kTail - std::log(uniform(stream)); }
};

template <class Shape>
Layers layerWidths() noexcept {
  const double area = Shape::kTail * Shape::density(Shape::kTail) + Shape::tailArea();
  Layers widths{area / Shape::density(Shape::kTail), Shape::kTail};
  for (int i = 1; i + 1 < kLayers; ++i)
    widths[i + 1] = Shape::reach(Shape::density(widths[i]) + area / widths[i]);
  return widths;
}

template <class Shape>
Layers layerFloors(const Layers& widths) {
  Layers floors{};
  for (int i = 1; i <= kLayers; ++i) floors[i] = Shape::density(widths[i]);
  return floors;
}

template <class Shape>
double finish(const Layers& widths, uint64_t& stream, double x) {
  static const Layers kFloors = layerFloors<Shape>(widths);
  for (uint64_t layer = mix(stream) % kLayers;;) {
    if (layer == 0) return std::copysign(Shape::tail(stream), x);
    if (kFloors[layer] + uniform(stream) * (kFloors[layer + 1] - kFloors[layer]) < Shape::density(x))
      return x;
    const uint64_t bits = mix(stream += kDrawStride);
    layer = bits % kLayers;
    x = Shape::across(bits) * widths[layer];
    if (std::abs(x) < widths[layer + 1]) return x;
  }
}

}  // namespace

const Layers shoal_normal_widths = layerWidths<Normal>();
const Layers shoal_exponential_widths = layerWidths<Exponential>();

void shoal_ziggurat_rest(bool normal, uint64_t lanes, uint64_t* streams, double* values) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    values[lane] = normal ? finish<Normal>(shoal_normal_widths, streams[lane], values[lane])
                          : finish<Exponential>(shoal_exponential_widths, streams[lane], values[lane]);
  }
}

}  // namespace shoal::rt
