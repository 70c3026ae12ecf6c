// Storage for heap objects. Small ones come from the thread's own free lists, one for each size class; a list
// that grows long hands a batch to a shared depot, so it does not matter which thread frees an object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "rt/abi.h"

namespace shoal::rt {

constexpr size_t kGrain = 16;
constexpr size_t kLargestSmall = 1024;
constexpr size_t kSizeClasses = kLargestSmall / kGrain + 1;
constexpr uint8_t kLarge = 0;  // the class of objects that malloc holds

#if __has_feature(address_sanitizer)
constexpr bool kUsesFreeLists = false;
#else
constexpr bool kUsesFreeLists = true;
#endif

namespace detail {

struct FreeBlock {
  FreeBlock* next;
  FreeBlock* later;  // only a hint for prefetching, except in the depot, where it links batches
};

struct FreeList {
  FreeBlock* head;
  int64_t room;  // how many more blocks it takes before it is a full batch
};

struct ThreadHeap {
  FreeList lists[kSizeClasses];
  int64_t live;
};

extern constinit thread_local ThreadHeap threadHeap __attribute__((tls_model("initial-exec")));

void refill(size_t sizeClass);
void spill(size_t sizeClass) noexcept;
Object* allocateLarge(size_t bytes);
void freeLarge(Object* object) noexcept;

}  // namespace detail

// Sets `sizeClass` and nothing else. There is room for `bytes` rounded up to kGrain.
inline Object* allocateObject(size_t bytes) {
  if (!kUsesFreeLists || bytes > kLargestSmall) return detail::allocateLarge(bytes);
  const size_t sizeClass = (bytes + kGrain - 1) / kGrain;
  detail::FreeList& list = detail::threadHeap.lists[sizeClass];
  if (!list.head) [[unlikely]]
    detail::refill(sizeClass);
  auto* object = reinterpret_cast<Object*>(list.head);
  __builtin_prefetch(list.head->later, 1);
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(list.head->later) + bytes - 1), 1);
  list.head = list.head->next;
  ++list.room;
  ++detail::threadHeap.live;
  object->sizeClass = uint8_t(sizeClass);
  return object;
}

inline void deallocateObject(Object* object) noexcept {
  const size_t sizeClass = object->sizeClass;
  if (sizeClass == kLarge) return detail::freeLarge(object);
  detail::FreeList& list = detail::threadHeap.lists[sizeClass];
  if (list.room == 0) [[unlikely]]
    detail::spill(sizeClass);
  list.head =
      ::new (static_cast<void*>(object)) detail::FreeBlock{list.head, list.head ? list.head->next : nullptr};
  --list.room;
  --detail::threadHeap.live;
}

// Enlarges an object of the class kLarge, which may move.
Object* growLargeObject(Object* object, size_t bytes);

// The object will never be freed, and is no leak.
void abandonObject(Object* object);

}  // namespace shoal::rt
