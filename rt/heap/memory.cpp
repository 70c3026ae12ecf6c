#include "rt/heap/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

#include "support/diagnostic.h"
#include "support/format.h"
#include "support/machine.h"

namespace shoal::rt {
namespace {

std::atomic<size_t>& limit() {
  static std::atomic<size_t> bytes = usableMemory() / 4 * 3;
  return bytes;
}

std::atomic<size_t> inUse;

void* checked(void* block, size_t claimed) {
  if (block) return block;
  returnMemory(claimed);
  raiseOutOfMemory();
}

}  // namespace

size_t memoryLimit() { return limit().load(std::memory_order_relaxed); }
void setMemoryLimit(size_t bytes) { limit() = bytes; }
size_t memoryInUse() { return inUse; }

void raiseOutOfMemory() {
  throw Error({},
              format("out of memory: the run needs more than the {} MB that it may use", memoryLimit() >> 20),
              "use fewer particles, or look for an array that grows without end");
}

void claimMemory(size_t bytes) {
  if (bytes > memoryLimit()) raiseOutOfMemory();
  if (inUse.fetch_add(bytes, std::memory_order_relaxed) + bytes <= memoryLimit()) return;
  returnMemory(bytes);
  raiseOutOfMemory();
}

void returnMemory(size_t bytes) noexcept { inUse.fetch_sub(bytes, std::memory_order_relaxed); }

void* allocateCounted(size_t bytes, size_t alignment) {
  claimMemory(bytes);
  if (alignment == 0) return checked(std::malloc(bytes), bytes);
  if (bytes >= kHugePage) alignment = kHugePage;
  void* block =
      checked(std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment), bytes);
  if (bytes >= kHugePage) madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return block;
}

void* reallocateCounted(void* block, size_t oldBytes, size_t bytes) {
  claimMemory(bytes - oldBytes);
  return checked(std::realloc(block, bytes), bytes - oldBytes);
}

void freeCounted(void* block, size_t bytes) noexcept {
  returnMemory(bytes);
  std::free(block);
}

}  // namespace shoal::rt
