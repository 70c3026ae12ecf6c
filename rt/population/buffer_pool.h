// The storage of dense columns. The buffer given back last is taken first, while it is still in the cache.
#pragma once

#include <algorithm>
#include <vector>

#include "rt/abi.h"
#include "rt/heap/memory.h"

namespace shoal::rt {

class BufferPool {
 public:
  explicit BufferPool(size_t words) : words_(words) {}

  // For a queued step to write. Steps earlier in the queue may still use it, each before its block is
  // written.
  Word* take() { return givenBack_.empty() ? takeIdle() : pop(givenBack_); }
  // One that no queued step uses.
  Word* takeIdle() {
    if (idle_.empty()) addSlab();
    return pop(idle_);
  }

  void giveBack(Word* buffer) { givenBack_.push_back(buffer); }
  // For one that a queued step reads across blocks.
  void retire(Word* buffer) { retired_.push_back(buffer); }

  // The queue has run.
  void settle() {
    for (auto* buffers : {&retired_, &givenBack_}) {
      idle_.insert(idle_.end(), buffers->begin(), buffers->end());
      buffers->clear();
    }
  }

  size_t bytesInUse() const { return (buffers_ - idle_.size()) * words_ * sizeof(Word); }

 private:
  static Word* pop(std::vector<Word*>& buffers) {
    Word* buffer = buffers.back();
    buffers.pop_back();
    return buffer;
  }

  // A pool that keeps growing takes several buffers at a time, so that they can lie in huge pages.
  void addSlab() {
    const size_t count = std::max<size_t>(1, std::min(buffers_ / 4, 4 * kHugePage / sizeof(Word) / words_));
    Word* slab = slabs_.emplace_back(count * words_).data();
    for (size_t i = count; i-- > 0;) idle_.push_back(slab + i * words_);
    buffers_ += count;
  }

  size_t words_;
  size_t buffers_ = 0;
  std::vector<Buffer<Word>> slabs_;
  std::vector<Word*> idle_, givenBack_, retired_;
};

}  // namespace shoal::rt
