// The ziggurat for the standard normal (Marsaglia and Tsang 2000; Doornik 2005).
//
// Compiled code makes the first attempt itself, from one draw: the low bits choose a layer, and the top 52 a
// point x across it, on either side of zero. It accepts x if it lies under the layer above, as 99.6% do.
#pragma once

#include <array>
#include <cstdint>

namespace shoal::rt {

constexpr int kNormalLayers = 1024;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// The half-width of each layer from the bottom up, and then 0. The bottom one includes the tail's area.
extern const std::array<double, kNormalLayers + 1> shoal_normal_widths;

// Finishes the draw of each lane whose bit is set. Its stream is in the state that gave the first attempt,
// which is in `values`.
void shoal_normal_rest(uint64_t lanes, uint64_t* streams, double* values);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
