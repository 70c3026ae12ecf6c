// Arrays. One is flat until it is updated while it is both long and shared. Then it becomes an inline tail
// and a trie of leaves (as in Bagwell's and Hickey's persistent vectors) that overlays the old flat array:
// a leaf that the trie lacks is read from there, so the change of form takes constant time.
#include <algorithm>
#include <bit>
#include <cstring>

#include "rt/heap/allocator.h"
#include "rt/heap/errors.h"
#include "rt/heap/heap.h"
#include "rt/heap/memory.h"
#include "rt/heap/trie.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr uint32_t kShort = 4 * kFan;  // up to this length a shared array is simply copied
constexpr int64_t kLongest = INT32_MAX;

// The Node in an array's `rest`. Leaves are flat arrays of kFan elements, and `start` is a multiple of kFan.
struct Root : Object {
  Object* base;     // the flat array underneath
  Object* top;      // a leaf if `height` is 0, or null
  int64_t height;   // how many levels of nodes stand above the leaves
  int64_t updates;  // since this root was last shared
};
constexpr uint32_t kRootWords = 4;

Object* newNode(uint32_t words, uint32_t references) {
  Object* node = shoal_sum_new(0, words, references);
  node->kind = ObjectKind::Node;
  std::fill_n(fieldsOf(node), words, Word{});
  return node;
}

// Makes `place` hold a node that nothing else holds, and says whether it had to copy.
bool unshareNode(Object*& place) {
  if (countOf(place) == 1) return false;
  Object* copy = newNode(place->words, place->references);
  std::copy_n(fieldsOf(place), place->words, fieldsOf(copy));
  for (uint32_t i = 0; i < copy->references; ++i) retain(fieldsOf(copy)[i].object);
  release(std::exchange(place, copy));
  return true;
}

size_t bytesFor(int64_t room, uint32_t words) { return sizeof(Array) + size_t(room) * words * sizeof(Word); }

[[noreturn]] void raiseTooLong(int64_t length) {
  throw Error({}, format("out of memory: an array cannot have {} elements", length),
              format("the most is {}", kLongest));
}

Array* emptyLike(const Array* like, int64_t room) {
  return shoal_array_new(room, like->words, like->references, like->kind);
}

Word* inlineElement(Array* array, uint32_t position) {
  return inlineWords(array) + size_t{position} * array->words;
}

// Appends elements that another object goes on holding.
void appendShared(Array* array, const Word* from, uint32_t count) {
  const uint32_t words = array->words, references = referenceWords(array);
  std::memcpy(inlineElement(array, array->used), from, size_t{count} * words * sizeof(Word));
  array->used += count;
  if (references == 0) return;
  for (; count > 0; --count, from += words)
    for (uint32_t i = 0; i < references; ++i) retain(from[i].object);
}

uint32_t branch(uint32_t index, int64_t level) { return index >> (kBits * level) & (kFan - 1); }
bool reaches(const Root* root, uint32_t index) {
  return uint64_t{index} >> (kBits * (root->height + 1)) == 0;
}

const Word* trieElement(const Array* array, uint32_t index) {
  const auto* root = static_cast<const Root*>(array->rest);
  const Object* node = reaches(root, index) ? root->top : nullptr;
  for (int64_t level = root->height; node && level > 0; --level)
    node = fieldsOf(node)[branch(index, level)].object;
  return node ? inlineWords(asArray(node)) + branch(index, 0) * array->words
              : inlineWords(asArray(root->base)) + size_t{index} * array->words;
}

// Where the leaf for `index` hangs, after making the path to it the array's own.
Object*& leafPlace(Array* array, uint32_t index) {
  const bool copied = unshareNode(array->rest);
  auto* root = static_cast<Root*>(array->rest);
  if (copied) root->updates = 0;
  for (; !reaches(root, index); ++root->height) {
    if (!root->top) continue;
    Object* above = newNode(kFan, kFan);
    fieldsOf(above)[0].object = std::exchange(root->top, above);
  }
  Object** place = &root->top;
  for (int64_t level = root->height; level > 0; --level) {
    if (*place) {
      unshareNode(*place);
    } else {
      *place = newNode(kFan, kFan);
    }
    place = &fieldsOf(*place)[branch(index, level)].object;
  }
  return *place;
}

// Consumes the array.
Array* flatCopy(Array* array, int64_t room) {
  Array* copy = emptyLike(array, room);
  for (uint32_t index = 0; index < array->start; index += kFan)
    appendShared(copy, trieElement(array, index), kFan);
  appendShared(copy, inlineWords(array), array->used);
  release(array);
  return copy;
}

// Short lists that grow take few sizes, since the blocks that all particles leave behind serve no other size.
int64_t roomAfter(uint32_t used) {
  return used < kShort ? std::bit_ceil(std::max(used + 1, 4U)) : std::min(kLongest, int64_t{used} + used / 2);
}

// Consumes a shared array, and gives an equal one whose inline elements are its own.
Array* copyForWriting(Array* array, bool grows) {
  if (array->start == 0 && array->used + (grows ? 1 : 0) <= kShort)
    return flatCopy(array, grows ? roomAfter(array->used) : array->used);
  Array* copy = emptyLike(array, kFan);
  copy->size = kFan;
  if (array->start == 0) {
    copy->start = array->used / kFan * kFan;
    appendShared(copy, inlineElement(array, copy->start), array->used - copy->start);
    copy->rest = newNode(kRootWords, 2);
    static_cast<Root*>(copy->rest)->base = array;
  } else {
    copy->start = array->start;
    appendShared(copy, inlineWords(array), array->used);
    retain(copy->rest = array->rest);
    release(array);
  }
  return copy;
}

Array* writable(Array* array, bool grows = false) {
  return countOf(array) == 1 ? array : copyForWriting(array, grows);
}

// Gives a full, flat, unshared array more room.
Array* grow(Array* array) {
  if (array->used >= kLongest) raiseTooLong(int64_t{array->used} + 1);
  const int64_t room = roomAfter(array->used);
  if (array->sizeClass == kLarge) {
    array = static_cast<Array*>(growLargeObject(array, bytesFor(room, array->words)));
    array->size = uint32_t(room);
    return array;
  }
  Array* larger = emptyLike(array, room);
  larger->used = array->used;
  std::memcpy(inlineWords(larger), inlineWords(array), bytesFor(array->used, array->words) - sizeof(Array));
  deallocateObject(array);
  return larger;
}

void moveTailToTrie(Array* array) {
  if (lengthOf(array) + kFan > kLongest) raiseTooLong(lengthOf(array) + kFan);
  Object*& place = leafPlace(array, array->start);
  Array* leaf = emptyLike(array, kFan);
  leaf->used = kFan;
  std::copy_n(inlineWords(array), kFan * array->words, inlineWords(leaf));
  release(std::exchange(place, leaf));
  array->start += kFan;
  array->used = 0;
}

void checkIndex(Lane* lane, int64_t site, const Array* array, int64_t index) {
  if (index < 0 || index >= lengthOf(array))
    raiseAt(lane, site, format("index {} is out of range for an array of length {}", index, lengthOf(array)));
}

}  // namespace

const Word* elementOf(const Array* array, int64_t index) {
  return index >= array->start ? inlineWords(array) + (index - array->start) * array->words
                               : trieElement(array, uint32_t(index));
}

Array* makeArray(int64_t length, const Word* stored, uint32_t words, uint32_t references) {
  Array* array = shoal_array_new(length, words, references, ObjectKind::Array);
  std::copy_n(stored, length * words, inlineWords(array));
  array->used = uint32_t(length);
  return array;
}

Array* append(Array* array, std::span<const Word> element) {
  Word* place = nullptr;
  array = shoal_array_push(array, &place);
  std::ranges::copy(element, place);
  return array;
}

Array* shoal_array_new(int64_t room, uint32_t words, uint32_t references, ObjectKind kind) {
  if (room > kLongest) raiseTooLong(room);
  room = std::max<int64_t>(room, 0);
  if (words == 1) room += room & 1;  // the grain has space for it anyway
  auto* array = static_cast<Array*>(allocateObject(bytesFor(room, words)));
  *array = {
      {1, uint32_t(room), uint16_t(words), uint16_t(references), kind, array->sizeClass}, 0, 0, nullptr};
  return array;
}

const Word* shoal_array_element(Lane* lane, int64_t site, const Array* array, int64_t index) {
  checkIndex(lane, site, array, index);
  return elementOf(array, index);
}

Array* shoal_array_update(Lane* lane, int64_t site, Array* array, int64_t index, Word** element) {
  checkIndex(lane, site, array, index);
  array = writable(array);
  if (index < array->start) {
    Object*& leaf = leafPlace(array, uint32_t(index));
    if (++static_cast<Root*>(array->rest)->updates <= lengthOf(array) / 2) {
      if (!leaf || countOf(leaf) != 1) {
        Array* copy = emptyLike(array, kFan);
        appendShared(copy, trieElement(array, index / kFan * kFan), kFan);
        release(std::exchange(leaf, copy));
      }
      *element = inlineElement(static_cast<Array*>(leaf), branch(index, 0));
      return array;
    }
    // So many updates without sharing have paid for a return to the flat form, which compiled code inlines.
    array = flatCopy(array, lengthOf(array));
  }
  *element = inlineElement(array, index - array->start);
  return array;
}

Array* shoal_array_push(Array* array, Word** element) {
  array = writable(array, true);
  if (array->used == array->size) {
    if (array->start == 0) {
      array = grow(array);
    } else {
      moveTailToTrie(array);
    }
  }
  *element = inlineElement(array, array->used++);
  return array;
}

Array* shoal_array_pop(Array* array) {
  array = writable(array);
  if (array->used == 0) {
    // The leaf stays in the trie, beyond `start`, until a push replaces it.
    appendShared(array, trieElement(array, array->start - kFan), kFan);
    array->start -= kFan;
    if (array->start == 0) release(std::exchange(array->rest, nullptr));
  }
  const Word* last = inlineElement(array, --array->used);
  for (uint32_t i = 0; i < referenceWords(array); ++i) release(last[i].object);
  return array;
}

Array* shoal_array_flat(Array* array, bool unshared) {
  return array->start == 0 && (!unshared || countOf(array) == 1) ? array : flatCopy(array, lengthOf(array));
}

}  // namespace shoal::rt
