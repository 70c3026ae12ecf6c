#include "rt/heap/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <string_view>

#include "support/diagnostic.h"
#include "support/format.h"
#include "support/machine.h"

namespace shoal::rt {
namespace {

std::atomic<size_t>& limit() {
  static std::atomic<size_t> bytes = usableMemory() / 4 * 3;
  return bytes;
}

constexpr std::string_view kOutOfMemory = "out of memory";

std::atomic<size_t> inUse, peak;

void* checked(void* block, size_t claimed) {
  if (block) return block;
  returnMemory(claimed);
  raiseOutOfMemory();
}

}  // namespace

size_t memoryLimit() { return limit().load(std::memory_order_relaxed); }
void setMemoryLimit(size_t bytes) { limit() = bytes; }
size_t memoryInUse() { return inUse; }
size_t takePeakMemory() { return peak.exchange(0); }

void raiseOutOfMemory() {
  throw Error(
      {}, format("{}: the run needs more than the {} MB that it may use", kOutOfMemory, memoryLimit() >> 20),
      "use fewer particles, or look for an array that grows without end");
}

bool isOutOfMemory(const std::exception& error) {
  return std::string_view(error.what()).starts_with(kOutOfMemory);
}

void claimMemory(size_t bytes) {
  if (bytes > memoryLimit()) raiseOutOfMemory();
  const size_t total = inUse.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (total > peak.load(std::memory_order_relaxed)) peak.store(total, std::memory_order_relaxed);
  if (total <= memoryLimit()) return;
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
