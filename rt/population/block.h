// Particles are processed in blocks. The size of a block depends on the number of particles alone, and
// blocks' results are combined in order, so threads never change an answer.
#pragma once

#include <algorithm>
#include <cstdint>

#include "rt/abi.h"

namespace shoal::rt {

constexpr uint32_t padded(uint32_t count) { return (count + kMaxWidth - 1) / kMaxWidth * kMaxWidth; }

struct Block {
  uint32_t begin;
  uint32_t end;

  uint32_t size() const { return end - begin; }
  uint32_t paddedSize() const { return padded(size()); }
};

class Blocks {
 public:
  explicit Blocks(uint32_t particles)
      : particles_(particles), size_(particles < 8 * kLargestBlock ? kLargestBlock / 4 : kLargestBlock) {}

  uint32_t particles() const { return particles_; }
  size_t count() const { return (particles_ + size_ - 1) / size_; }
  Block operator[](size_t index) const {
    return {uint32_t(index * size_), std::min(uint32_t((index + 1) * size_), particles_)};
  }

 private:
  uint32_t particles_;
  uint32_t size_;
};

}  // namespace shoal::rt
