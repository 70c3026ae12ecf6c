// Random programs that fill arrays with draws and observe them later, in the many ways that one might write
// it.
//
// They are enumerable, and return what those of generator.h do. Some raise, for all runs or only for some,
// and some would but for an earlier observation.
#pragma once

#include <cstdint>
#include <string>

namespace shoal::test {

// With `opaque` it is the same program, but with indices that no pass can see through.
std::string randomSeries(uint64_t seed, bool opaque);

}  // namespace shoal::test
