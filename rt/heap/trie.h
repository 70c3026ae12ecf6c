// The shape of the trie that holds a long array's elements before its `start`.
#pragma once

#include <cstdint>

namespace shoal::rt {

constexpr uint32_t kBits = 4;
constexpr uint32_t kFan = 1 << kBits;  // the children of a node, and the elements of a leaf or a tail

}  // namespace shoal::rt
