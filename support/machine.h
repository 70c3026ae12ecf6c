// How much of the machine this process may use.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace shoal {

// The CPUs in its affinity mask, or its control group's quota if that is less.
int usableCpus();
// In bytes: the least of physical memory, its control group's limit and its address space limit.
size_t usableMemory();

// The least limits on a control group and those above it, under either version; infinite where there is none.
class ControlGroup {
 public:
  // `membership` is the text of /proc/self/cgroup, and `root` is where the groups are mounted.
  ControlGroup(std::string membership, std::string root)
      : membership_(std::move(membership)), root_(std::move(root)) {}

  double cpus() const;
  double bytes() const;

 private:
  std::vector<std::string> folders(const std::string& controller) const;

  std::string membership_;
  std::string root_;
};

}  // namespace shoal
