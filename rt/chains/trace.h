// The draws of one run of a model, by their addresses (passes/address.h).
#pragma once

#include <span>
#include <vector>

#include "rt/heap/heap.h"

namespace shoal::rt {

// Once it is warm, clearing and refilling it allocates nothing.
class Trace {
 public:
  struct Draw {
    uint64_t address;
    uint32_t firstLeaf;
    bool continuous = false;  // one real with a density; set by a replay, as is `logDensity`
    bool parameter = false;   // a `let` directly in the model block; likewise
    double logDensity = 0;
  };

  void clear();
  // Appends a draw, whose leaves follow: a bool as 0 or 1, and a reference borrowed, to a plain heap value.
  Draw& add(uint64_t address) {
    if (draws_.size() == draws_.capacity()) [[unlikely]]
      grow();
    Draw& draw = draws_.emplace_back();  // a temporary's narrow fields would stall its copy
    draw.address = address;
    draw.firstLeaf = uint32_t(leaves_.size());
    return draw;
  }
  void addLeaf(Word word, bool isReference) {
    leaves_.push_back(word);
    if (isReference) references_.push_back(Handle::share(word.object));
  }
  Draw& last() { return draws_.back(); }

  size_t size() const { return draws_.size(); }
  const Draw& operator[](size_t index) const { return draws_[index]; }
  const Word* firstLeafOf(size_t index) const { return leaves_.data() + draws_[index].firstLeaf; }
  std::span<const Word> leavesOf(size_t index) const {
    const size_t end = index + 1 < size() ? draws_[index + 1].firstLeaf : leaves_.size();
    return {firstLeafOf(index), leaves_.data() + end};
  }

  static constexpr size_t kAbsent = SIZE_MAX;
  // The index of a draw. It tries `hint` first, and builds its table only when that fails.
  size_t find(uint64_t address, size_t hint) const {
    return hint < size() && draws_[hint].address == address ? hint : search(address);
  }

 private:
  void grow();
  size_t search(uint64_t address) const;

  std::vector<Draw> draws_;
  std::vector<Word> leaves_;
  std::vector<Handle> references_;
  mutable std::vector<uint32_t> table_;  // open addressing: 1 + an index, or 0
  mutable size_t indexed_ = 0;           // how many draws it holds
};

}  // namespace shoal::rt
