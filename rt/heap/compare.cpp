// Structural hashing and equality, from the layout in objects' headers. Neither recurses.
#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <tuple>

#include "rt/heap/heap.h"

namespace shoal::rt {
namespace {

// A value that shares its parts may be exponentially larger than its memory, so a hash reads only this much.
constexpr int64_t kHashedWords = 1 << 16;

// A sum is read as an array of one element.
int64_t rowsOf(const Object* value) { return value->kind == ObjectKind::Sum ? 1 : lengthOf(asArray(value)); }
int64_t labelOf(const Object* value) { return value->kind == ObjectKind::Sum ? tagOf(value) : rowsOf(value); }

const Word* rowOf(const Object* value, int64_t row) {
  return value->kind == ObjectKind::Sum ? fieldsOf(value) : elementOf(asArray(value), row);
}

}  // namespace

uint64_t hashValue(const Object* value) {
  uint64_t hash = 0;
  int64_t budget = kHashedWords;
  const auto add = [&](uint64_t word) {
    hash = mix(hash + kSlotStride + word);
    --budget;
  };
  boost::container::small_vector<const Object*, 16> waiting{value};
  while (!waiting.empty() && budget > 0) {
    value = waiting.back();
    waiting.pop_back();
    if (!value || value->kind == ObjectKind::String) {
      add(value ? shoal_string_hash(nullptr, value) : 0);
      continue;
    }
    add(labelOf(value));
    for (int64_t row = 0; row < rowsOf(value) && budget > 0; ++row) {
      const Word* words = rowOf(value, row);
      for (uint32_t i = 0; i < value->references; ++i) waiting.push_back(words[i].object);
      for (uint32_t i = value->references; i < value->words; ++i) add(words[i].integer);
    }
  }
  return hash;
}

size_t wordsIn(const Object* value) {
  size_t words = 0;
  boost::container::small_vector<const Object*, 16> waiting{value};
  for (int64_t budget = kHashedWords; !waiting.empty() && budget > 0; --budget) {
    value = waiting.back();
    waiting.pop_back();
    if (!value || countOf(value) == kImmortal) continue;
    const bool isString = value->kind == ObjectKind::String;
    words +=
        sizeof(Array) / sizeof(Word) + (isString ? value->size / sizeof(Word) : rowsOf(value) * value->words);
    for (uint32_t i = 0; i < value->references; ++i)
      for (int64_t row = 0; row < std::min(rowsOf(value), budget); ++row)
        waiting.push_back(rowOf(value, row)[i].object);
  }
  return words;
}

bool equalValues(const Object* left, const Object* right) {
  boost::container::small_vector<std::pair<const Object*, const Object*>, 16> waiting{{left, right}};
  while (!waiting.empty()) {
    std::tie(left, right) = waiting.back();
    waiting.pop_back();
    if (left == right) continue;
    if (!left || !right || left->kind != right->kind) return false;
    if (left->kind == ObjectKind::String) {
      if (textOf(left) != textOf(right)) return false;
      continue;
    }
    if (labelOf(left) != labelOf(right)) return false;
    if (rowsOf(left) > 0 && (left->words != right->words || left->references != right->references))
      return false;
    for (int64_t row = 0; row < rowsOf(left); ++row) {
      const Word *ours = rowOf(left, row), *theirs = rowOf(right, row);
      for (uint32_t i = 0; i < left->words; ++i) {
        if (ours[i].integer == theirs[i].integer) continue;
        if (i >= left->references) return false;
        waiting.emplace_back(ours[i].object, theirs[i].object);
      }
    }
  }
  return true;
}

}  // namespace shoal::rt
