// What one run of the model returned: a chain's draw.
#pragma once

#include <span>
#include <vector>

#include "rt/heap/heap.h"
#include "support/schema.h"

namespace shoal::rt {

// Owns its references, which are plain heap values.
class Row {
 public:
  Row(const Schema& schema, const Program& program);
  Row(const Row& other);
  Row(Row&&) noexcept = default;
  Row& operator=(Row other) noexcept;
  ~Row() { clear(); }

  // Copies one particle's values out of a sweep's results, inside its `conclude`.
  void take(std::span<Object* const> results, uint32_t slot);
  Word* refill();  // empties it, and gives the place for a lane function's results

  std::span<const Word> words() const { return words_; }
  bool isReference(size_t leaf) const { return isReference_[leaf]; }

 private:
  void clear();

  std::vector<Word> words_;
  std::vector<bool> isReference_;
};

// A slot, with the probability of its weight, inside a sweep's `conclude`. `uniform` is in (0, 1).
uint32_t pickParticle(const Population& population, double uniform);

}  // namespace shoal::rt
