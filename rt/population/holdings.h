// What Draws::owner points to: the references among the draws, and their share of the memory budget.
#pragma once

#include <span>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/heap/memory.h"

namespace shoal::rt {

class Holdings {
 public:
  Holdings() = default;
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;
  ~Holdings() { returnMemory(bytes_); }

  void claim(size_t bytes) {
    claimMemory(bytes);
    bytes_ += bytes;
  }
  void hold(std::span<const Word> references) {
    claim(references.size_bytes());
    for (const Word& word : references) references_.push_back(Handle::share(word.object));
  }

 private:
  size_t bytes_ = 0;
  std::vector<Handle> references_;
};

}  // namespace shoal::rt
