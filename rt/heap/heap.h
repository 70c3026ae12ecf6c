// Heap values for C++ code: making, reading, owning and comparing the objects that rt/abi.h lays out.
//
// Words are given and read in *stored* order, references first (see storageOrder in support/schema.h). A
// function that makes an object takes over the references that it is given, and returns a count of 1.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rt/abi.h"

namespace shoal::rt {

// ---- Counting ----

inline uint32_t countOf(const Object* object) { return __atomic_load_n(&object->count, __ATOMIC_ACQUIRE); }

inline void retain(Object* object, uint32_t times = 1) {
  if (object && countOf(object) != kImmortal) __atomic_fetch_add(&object->count, times, __ATOMIC_RELAXED);
}

// Gives up a reference, and says whether it was the last, in which case the caller frees the object.
inline bool dropIsLast(Object* object) {
  if (!object) return false;
  const uint32_t count = countOf(object);
  return count == 1 || (count != kImmortal && __atomic_fetch_sub(&object->count, 1, __ATOMIC_ACQ_REL) == 1);
}

inline void release(Object* object) {
  if (dropIsLast(object)) shoal_free(object);
}

// Owns one reference, or null.
class Handle {
 public:
  Handle() = default;
  explicit Handle(Object* owned) : object_(owned) {}
  static Handle share(Object* borrowed) {
    retain(borrowed);
    return Handle(borrowed);
  }
  Handle(const Handle& other) : object_(other.object_) { retain(object_); }
  Handle(Handle&& other) noexcept : object_(other.take()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { release(object_); }

  Object* get() const { return object_; }
  Array* array() const { return static_cast<Array*>(object_); }
  Object* take() { return std::exchange(object_, nullptr); }

 private:
  Object* object_ = nullptr;
};

// Mortal objects that exist now, for tests of leaks. Exact once other threads that used the heap have ended.
int64_t liveObjects();

// Every Column is one of these: its population takes it back when the last reference has gone.
struct ManagedColumn : Column {
  void (*dispose)(ManagedColumn* column);
};

// ---- Reading ----

inline Word* fieldsOf(Object* sum) { return reinterpret_cast<Word*>(sum + 1); }
inline const Word* fieldsOf(const Object* sum) { return reinterpret_cast<const Word*>(sum + 1); }
inline uint32_t tagOf(const Object* sum) { return sum->size; }

inline std::string_view textOf(const Object* string) {
  return {reinterpret_cast<const char*>(string + 1), string->size};
}

inline const Array* asArray(const Object* object) { return static_cast<const Array*>(object); }
inline int64_t lengthOf(const Array* array) { return int64_t{array->start} + array->used; }

// The elements from `start` on, which is all of them in a new array.
inline Word* inlineWords(Array* array) { return reinterpret_cast<Word*>(array + 1); }
inline const Word* inlineWords(const Array* array) { return reinterpret_cast<const Word*>(array + 1); }

// The words of an element of any array. The index must be in range.
const Word* elementOf(const Array* array, int64_t index);

// How many words of a sum's case or an array's element, from the first, are references.
inline uint32_t referenceWords(const Object* object) {
  return object->kind == ObjectKind::ColumnArray ? object->words : object->references;
}

// ---- Making ----

Object* makeString(std::string_view text);
Object* makeSum(uint32_t tag, std::span<const Word> fields, uint32_t references);
// `stored` holds `length` elements of `words` words each.
Array* makeArray(int64_t length, const Word* stored, uint32_t words, uint32_t references);
// Consumes the array, and gives it with one more element.
Array* append(Array* array, std::span<const Word> element);

// The shortest text that reads back as the same number.
std::string realText(double number);

// ---- Comparing ----

// By structure, with numbers compared as bits. Either may be null; neither may hold columns. The hash is the
// same in every run.
uint64_t hashValue(const Object* value);
bool equalValues(const Object* left, const Object* right);

// About how many words a value keeps alive. It stops looking inside after a few tens of thousands of objects.
size_t wordsIn(const Object* value);

}  // namespace shoal::rt
