// The memory in which a kernel's particles wait for its stages, and keep their frames. It lies on the
// kernel's stack, and serves one block.
//
// It begins with a word for each stage, which says where its queue ends. A queue is a row of words for the
// slots, one for the streams and one for each varying parameter. Each row has two halves, so that a stage can
// fill one while it reads the other.
#pragma once

#include <vector>

#include "ir/ir.h"
#include "rt/abi.h"

namespace shoal::codegen {

struct Stages {
  // With room for a gang to overrun, and so that rows fall in different sets of the cache.
  static constexpr size_t kHalf = rt::kLargestBlock + rt::kMaxWidth + 8;
  static constexpr size_t kRow = 2 * kHalf;

  explicit Stages(const ir::Function& kernel);
  size_t numberOf(const ir::Function* stage) const;

  const ir::Function& kernel;
  std::vector<const ir::Function*> functions;
  // All in words.
  std::vector<size_t> queues;  // where each starts
  size_t frames;               // likewise. They are by depth and then slot, after a spare for inactive lanes.
  size_t frameSize = 0;
  size_t size;
};

}  // namespace shoal::codegen
