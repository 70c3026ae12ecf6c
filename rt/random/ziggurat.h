// The ziggurats for the standard normal and exponential (Marsaglia and Tsang 2000; Doornik 2005).
//
// Compiled code makes the first attempt itself, from one draw: the low bits choose a layer, and the top 52 a
// point x across it, which for the normal is on either side of zero. It accepts x if it lies under the layer
// above, as over 99% do.
#pragma once

#include <array>
#include <cstdint>

namespace shoal::rt {

constexpr int kLayers = 1024;

// How far each layer reaches from zero, from the bottom up, and then 0. The bottom one includes the tail's
// area.
using Layers = std::array<double, kLayers + 1>;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

extern const Layers shoal_normal_widths;
extern const Layers shoal_exponential_widths;

// Finishes the draw of each lane whose bit is set. Its stream is in the state that gave the first attempt,
// which is in `values`.
void shoal_ziggurat_rest(bool normal, uint64_t lanes, uint64_t* streams, double* values);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
