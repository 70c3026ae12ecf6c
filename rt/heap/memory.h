// The run's memory budget. Large blocks are counted against it, so that exhaustion is an Error and not a
// visit from the kernel's out-of-memory killer.
#pragma once

#include <cstddef>
#include <exception>
#include <vector>

namespace shoal::rt {

// Three quarters of the least of physical memory, the control group's limit and the address space limit.
size_t memoryLimit();
void setMemoryLimit(size_t bytes);
size_t memoryInUse();
size_t takePeakMemory();  // about the most that was in use since the last call

[[noreturn]] void raiseOutOfMemory();
bool isOutOfMemory(const std::exception& error);

// For memory that is allocated elsewhere.
void claimMemory(size_t bytes);
void returnMemory(size_t bytes) noexcept;

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

// `alignment` is 0 for that of malloc. Otherwise a large block asks for huge pages, which take far fewer
// faults. Freeing takes the same size, on any thread.
void* allocateCounted(size_t bytes, size_t alignment = 0);
void* reallocateCounted(void* block, size_t oldBytes, size_t bytes);
void freeCounted(void* block, size_t bytes) noexcept;

// An allocator within the budget, which leaves numbers uninitialised so that untouched pages cost nothing.
template <class T>
struct CountedAllocator {
  using value_type = T;
  static constexpr size_t kSize = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  CountedAllocator() = default;
  template <class U>
  explicit CountedAllocator(const CountedAllocator<U>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(allocateCounted(count * kSize, kCacheLine)); }
  void deallocate(T* block, size_t count) { freeCounted(block, count * kSize); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const CountedAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, CountedAllocator<T>>;

}  // namespace shoal::rt
