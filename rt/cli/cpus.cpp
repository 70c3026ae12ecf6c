#include "rt/cli/cpus.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace shoal::rt {
namespace {

// Empty if it is not there.
std::string kernelFile(const std::string& path) {
  std::string text(4096, '\0');
  FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return {};
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

}  // namespace

std::optional<int> cpuQuota(const std::string& membership, const std::string& root) {
  // Version 1 has a line for the CPU's controllers, and version 2 one line that starts with "0::".
  size_t line = std::min(membership.find(":cpu,"), membership.find(":cpu:"));
  const bool unified = line == std::string::npos;
  if (unified) line = membership.find("0::");
  const size_t start = membership.find('/', line);
  if (start == std::string::npos) return std::nullopt;

  std::optional<int> least;
  for (std::string group = membership.substr(start, membership.find('\n', start) - start);;
       group.erase(group.rfind('/'))) {
    const std::string folder = (unified ? root : root + "/cpu") + group;
    const std::string limit =
        unified ? kernelFile(folder + "/cpu.max")
                : kernelFile(folder + "/cpu.cfs_quota_us") + kernelFile(folder + "/cpu.cfs_period_us");
    char* rest = nullptr;
    const double quota = std::strtod(limit.c_str(), &rest);
    const double period = std::strtod(rest, nullptr);
    if (quota > 0 && period > 0)
      least = std::min(least.value_or(CPU_SETSIZE), int(std::ceil(quota / period)));
    if (group.empty()) return least;
  }
}

int usableCpus() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int cpus = known ? CPU_COUNT(&allowed) : int(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(1,
                  std::min(cpus, cpuQuota(kernelFile("/proc/self/cgroup"), "/sys/fs/cgroup").value_or(cpus)));
}

}  // namespace shoal::rt
