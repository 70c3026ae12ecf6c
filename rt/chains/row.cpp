#include "rt/chains/row.h"

#include <cmath>

#include "rt/population/population.h"
#include "rt/population/shapes.h"

namespace shoal::rt {

Row::Row(const Schema& schema, const Program& program)
    : words_(program.results), isReference_(schema.leaves(schema.result)) {
  isReference_.resize(program.results);  // a passert has none
}

Row::Row(const Row& other) : words_(other.words_), isReference_(other.isReference_) {
  for (size_t leaf = 0; leaf < words_.size(); ++leaf)
    if (isReference_[leaf]) retain(words_[leaf].object);
}

Row& Row::operator=(Row other) noexcept {
  words_.swap(other.words_);
  isReference_.swap(other.isReference_);
  return *this;
}

void Row::clear() {
  for (size_t leaf = 0; leaf < words_.size(); ++leaf)
    if (const Word old = std::exchange(words_[leaf], {}); isReference_[leaf]) release(old.object);
}

Word* Row::refill() {
  clear();
  return words_.data();
}

void Row::take(std::span<Object* const> results, uint32_t slot) {
  clear();
  for (size_t leaf = 0; leaf < words_.size(); ++leaf) {
    Object* result = results[leaf];
    if (!result) continue;
    if (result->kind == ObjectKind::ColumnArray) {
      words_[leaf].object = arrayAt(asArray(result), slot);
    } else {
      words_[leaf] = wordAt(result, slot);
      if (isReference_[leaf]) retain(words_[leaf].object);
    }
  }
}

uint32_t pickParticle(const Population& population, double uniform) {
  uint32_t picked = 0;
  for (uint32_t slot = 0; slot < population.distinctParticles() && uniform > 0; ++slot) {
    const double share = std::exp(population.logShare(slot));
    if (share > 0) picked = slot;
    uniform -= share;
  }
  return picked;
}

}  // namespace shoal::rt
