// The life of an object: making sums, counting, freeing, and becoming immortal.
#include <algorithm>
#include <vector>

#include "rt/heap/allocator.h"
#include "rt/heap/references.h"

namespace shoal::rt {
namespace {

// Objects that wait to be freed are linked through `count` and `size`, which they no longer need. So freeing
// takes neither stack nor memory, however deep the value is.
void link(Object* object, Object* next) { __builtin_memcpy(object, static_cast<void*>(&next), sizeof(Word)); }

Object* nextOf(const Object* object) {
  Object* next = nullptr;
  __builtin_memcpy(static_cast<void*>(&next), object, sizeof(Word));
  return next;
}

}  // namespace

void shoal_retain(Object* object) { retain(object); }
void shoal_release(Object* object) { release(object); }

// Gives up a sum, and keeps its references. If nothing else holds it they only change hands, with no counting
// (Reinking, Xie, de Moura and Leijen 2021).
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void shoal_dismantle(Lane* /*lane*/, Object* sum) {
  if (countOf(sum) == 1) return deallocateObject(sum);
  for (uint32_t i = 0; i < sum->references; ++i) retain(fieldsOf(sum)[i].object);
  release(sum);
}

void shoal_free(Object* object) {
  for (Object* waiting = nullptr;; object = waiting, waiting = nextOf(waiting)) {
    if (object->kind == ObjectKind::Column) {
      auto* column = static_cast<ManagedColumn*>(object);
      column->dispose(column);
    } else {
      forEachReference(object, [&](Object* child) {
        if (dropIsLast(child)) link(child, std::exchange(waiting, child));
      });
      deallocateObject(object);
    }
    if (!waiting) return;
  }
}

void shoal_make_immortal(Object* object) {
  std::vector<Object*> waiting;
  const auto mark = [&](Object* found) {
    if (!found || found->count == kImmortal) return;
    found->count = kImmortal;
    abandonObject(found);
    waiting.push_back(found);
  };
  for (mark(object); !waiting.empty();) {
    Object* next = waiting.back();
    waiting.pop_back();
    forEachReference(next, mark);
  }
}

Object* shoal_sum_new(uint32_t tag, uint32_t words, uint32_t references) {
  Object* sum = allocateObject(sizeof(Object) + words * sizeof(Word));
  *sum = {1, tag, uint16_t(words), uint16_t(references), ObjectKind::Sum, sum->sizeClass};
  return sum;
}

Object* makeSum(uint32_t tag, std::span<const Word> fields, uint32_t references) {
  Object* sum = shoal_sum_new(tag, fields.size(), references);
  std::ranges::copy(fields, fieldsOf(sum));
  return sum;
}

}  // namespace shoal::rt
