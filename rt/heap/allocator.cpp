#include "rt/heap/allocator.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "rt/heap/heap.h"
#include "rt/heap/memory.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/lsan_interface.h>
#endif

namespace shoal::rt {
namespace detail {

constinit thread_local ThreadHeap threadHeap{};

namespace {

constexpr size_t kBatchBytes = 32 << 10;

int64_t batchLength(size_t sizeClass) { return int64_t(kBatchBytes / (sizeClass * kGrain)); }

// Batches that threads gave up. One from a thread that ended may be short, which only makes its next holder
// spill early.
struct Depot {
  std::mutex mutex;
  FreeBlock* batches[kSizeClasses] = {};
  std::span<char> fresh;
  size_t carved = 0;
  std::atomic<int64_t> live;  // objects made less objects freed, by the threads that have ended

  void put(size_t sizeClass, FreeBlock* blocks) {
    if (!blocks) return;
    const std::lock_guard lock(mutex);
    blocks->later = std::exchange(batches[sizeClass], blocks);
  }

  FreeBlock* take(size_t sizeClass) {
    const std::lock_guard lock(mutex);
    FreeBlock* batch = batches[sizeClass];
    if (batch) batches[sizeClass] = batch->later;
    return batch;
  }

  // Memory for a new batch. It is never given back to the system. Small runs do not pay for a huge page.
  char* takeChunk() {
    const std::lock_guard lock(mutex);
    if (fresh.empty()) {
      const size_t bytes = carved < kHugePage ? kBatchBytes : 2 * kHugePage;
      fresh = {static_cast<char*>(allocateCounted(bytes, kCacheLine)), bytes};
      carved += bytes;
    }
    return std::exchange(fresh, fresh.subspan(kBatchBytes)).data();
  }
};

constinit Depot depot;

// One full batch held back for each class, so that a thread at the edge of a batch does not go to the depot
// for every object.
struct Reserve {
  FreeBlock* batches[kSizeClasses] = {};

  ~Reserve() {
    for (size_t sizeClass = 1; sizeClass < kSizeClasses; ++sizeClass) {
      depot.put(sizeClass, std::exchange(batches[sizeClass], nullptr));
      depot.put(sizeClass, std::exchange(threadHeap.lists[sizeClass], {}).head);
    }
    depot.live += std::exchange(threadHeap.live, 0);
  }
};

Reserve& reserve() {
  thread_local Reserve held;
  return held;
}

FreeBlock* carve(size_t sizeClass) {
  char* chunk = depot.takeChunk();
  FreeBlock* head = nullptr;
  for (int64_t i = batchLength(sizeClass); i-- > 0;)
    head = ::new (chunk + i * sizeClass * kGrain) FreeBlock{head};
  return head;
}

// A large object follows a grain that holds the size of its block.
size_t blockSize(size_t bytes) { return (bytes + 2 * kGrain - 1) / kGrain * kGrain; }
size_t* blockOf(Object* object) {
  return reinterpret_cast<size_t*>(reinterpret_cast<char*>(object) - kGrain);
}

Object* objectIn(void* block, size_t size) {
  *static_cast<size_t*>(block) = size;
  return reinterpret_cast<Object*>(static_cast<char*>(block) + kGrain);
}

void countLarge(int64_t change) {
  reserve();  // whose destructor hands the count on
  threadHeap.live += change;
}

}  // namespace

void refill(size_t sizeClass) {
  FreeBlock* blocks = std::exchange(reserve().batches[sizeClass], nullptr);
  if (!blocks) blocks = depot.take(sizeClass);
  threadHeap.lists[sizeClass] = {blocks ? blocks : carve(sizeClass), 0};
}

void spill(size_t sizeClass) noexcept {
  FreeList& list = threadHeap.lists[sizeClass];
  depot.put(sizeClass, std::exchange(reserve().batches[sizeClass], list.head));
  list = {nullptr, batchLength(sizeClass)};
}

Object* allocateLarge(size_t bytes) {
  Object* object = objectIn(allocateCounted(blockSize(bytes)), blockSize(bytes));
  object->sizeClass = kLarge;
  countLarge(1);
  return object;
}

void freeLarge(Object* object) noexcept {
  countLarge(-1);
  freeCounted(blockOf(object), *blockOf(object));
}

}  // namespace detail

Object* growLargeObject(Object* object, size_t bytes) {
  size_t* block = detail::blockOf(object);
  const size_t size = detail::blockSize(bytes);
  return size <= *block ? object : detail::objectIn(reallocateCounted(block, *block, size), size);
}

void abandonObject([[maybe_unused]] Object* object) {
  --detail::threadHeap.live;
#if __has_feature(address_sanitizer)
  __lsan_ignore_object(detail::blockOf(object));
#endif
}

int64_t liveObjects() { return detail::depot.live + detail::threadHeap.live; }

}  // namespace shoal::rt
