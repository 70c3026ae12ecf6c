#include "rt/heap/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "support/diagnostic.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

std::string firstLineStarting(const std::string& path, std::string_view prefix) {
  std::string found;
  if (FILE* file = std::fopen(path.c_str(), "re")) {
    char line[4096];
    while (found.empty() && std::fgets(line, sizeof line, file))
      if (std::string_view(line).starts_with(prefix))
        found.assign(line + prefix.size()).erase(found.find_last_not_of('\n') + 1);
    std::fclose(file);
  }
  return found;
}

size_t limitInFile(const std::string& path) {
  const size_t bytes = std::strtoull(firstLineStarting(path, "").c_str(), nullptr, 10);
  return bytes ? bytes : SIZE_MAX;
}

size_t machineLimit() {
  size_t least = size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE));
  least = std::min(least, limitInFile("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
  // Under cgroup v2, every group from the process's own up to the root may set a limit.
  for (std::string group = firstLineStarting("/proc/self/cgroup", "0::");; group.erase(group.rfind('/'))) {
    least = std::min(least, limitInFile("/sys/fs/cgroup" + group + "/memory.max"));
    if (group.find('/') == std::string::npos) break;
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) least = std::min<size_t>(least, space.rlim_cur);
  return least / 4 * 3;
}

std::atomic<size_t>& limit() {
  static std::atomic<size_t> bytes = machineLimit();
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
