// The draws of every particle of a conditional sweep, as a tree in one log, and the particle that repeats the
// draws of a retained run. The log is written by kernels, so its population runs on one thread.
#pragma once

#include <span>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/heap/memory.h"
#include "rt/population/queue.h"

namespace shoal::rt {

// One leaf of a draw. The leaves of a draw are consecutive, and share its address.
struct Choice {
  enum class Kind : uint8_t { Number, Reference, Nothing };  // the last stands for a draw without leaves

  uint64_t address;
  Word value;
  uint32_t previous;  // in the log
  Kind kind;
};

// The draws of one run, in order.
struct Path {
  Buffer<Choice> choices;
  std::vector<Handle> references;
};

class Lineages {
 public:
  explicit Lineages(uint32_t particles);
  Lineages(const Lineages&) = delete;
  Lineages& operator=(const Lineages&) = delete;
  ~Lineages() { clear(); }

  // Before a sweep. The particle in `slot` follows `retained`, if there is one.
  void start(const Path* retained, uint32_t slot);

  // Logs a draw and gives its value: `drawn`, except in the retained particle. A reference is borrowed.
  Word log(int64_t slot, uint64_t address, Word drawn, Choice::Kind kind) {
    if (slot == retainedSlot_) [[unlikely]]
      drawn = follow(address, drawn, kind);
    if (size_ == log_.size()) [[unlikely]]
      grow();
    if (kind == Choice::Kind::Reference) retain(drawn.object), holdsReferences_ = true;
    log_[size_] = {address, drawn, uint32_t(heads_[slot].integer), kind};
    heads_[slot].integer = size_++;
    return drawn;
  }

  // The same for a number in each of a gang's `lanes`, in place. Lane i has addresses[i * stride].
  void logGang(int64_t firstSlot, uint64_t lanes, const uint64_t* addresses, size_t stride, Word* drawn);

  bool retains() const { return retainedSlot_ != kNoSlot; }
  uint32_t retainedSlot() const { return uint32_t(retainedSlot_); }
  void retainIn(int64_t slot) { retainedSlot_ = slot; }
  std::span<const Choice> remaining() const { return std::span(retained_->choices).subspan(followed_); }

  // The rest need an empty queue.
  void resample(Runs runs, Queue& queue);
  void trace(uint32_t slot, Buffer<Choice>& choices) const;  // the references are borrowed
  void trace(uint32_t slot, Path& path) const;

 private:
  Word follow(uint64_t address, Word drawn, Choice::Kind kind);
  void grow();
  void dropExtinct();
  void clear();

  uint32_t particles_;
  Buffer<Choice> log_;  // entry 0 is the root, and no draw
  uint32_t size_ = 1;
  uint32_t sizeAfterDropping_ = 0;
  bool holdsReferences_ = false;
  Buffer<Word> heads_, spareHeads_;  // each particle's latest entry
  const Path* retained_ = nullptr;
  int64_t retainedSlot_ = kNoSlot;
  size_t followed_ = 0;
};

}  // namespace shoal::rt
