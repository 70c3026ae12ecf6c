// How many threads are worth starting.
#pragma once

#include <optional>
#include <string>

namespace shoal::rt {

// The CPUs in this process's affinity mask, or its control group's quota if that is less.
int usableCpus();

// The least quota, rounded up to whole CPUs, on a control group or above it. `membership` is the text of
// /proc/self/cgroup, and `root` is where the groups are mounted.
std::optional<int> cpuQuota(const std::string& membership, const std::string& root);

}  // namespace shoal::rt
