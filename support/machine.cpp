#include "support/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "support/file.h"

namespace shoal {
namespace {

// The text of those that exist. A folder has the files of one version of control groups only.
std::string kernelFiles(const std::string& folder, std::initializer_list<const char*> names) {
  std::string text;
  for (const char* name : names) readFile(folder + "/" + name, 1 << 16, text);
  return text;
}

ControlGroup ownGroup() { return {kernelFiles("/proc/self", {"cgroup"}), "/sys/fs/cgroup"}; }

}  // namespace

std::vector<std::string> ControlGroup::folders(const std::string& controller) const {
  // Version 1 has a line for each set of controllers, and version 2 one line that starts with "0::".
  const size_t line =
      std::min(membership_.find(":" + controller + ","), membership_.find(":" + controller + ":"));
  const bool unified = line == std::string::npos;
  const size_t start = membership_.find('/', unified ? membership_.find("0::") : line);
  std::vector<std::string> all{unified ? root_ : root_ + "/" + controller};
  if (start == std::string::npos) return all;
  std::string group = membership_.substr(start, membership_.find('\n', start) - start);
  for (; group.size() > 1; group.erase(group.rfind('/'))) all.push_back(all.front() + group);
  return all;
}

double ControlGroup::cpus() const {
  double least = INFINITY;
  for (const std::string& folder : folders("cpu")) {
    const std::string text = kernelFiles(folder, {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"});
    char* rest = nullptr;
    const double quota = std::strtod(text.c_str(), &rest);
    const double period = std::strtod(rest, nullptr);
    if (quota > 0 && period > 0) least = std::min(least, quota / period);
  }
  return least;
}

double ControlGroup::bytes() const {
  double least = INFINITY;
  for (const std::string& folder : folders("memory")) {
    const double limit =
        std::strtod(kernelFiles(folder, {"memory.max", "memory.limit_in_bytes"}).c_str(), nullptr);
    if (limit > 0) least = std::min(least, limit);
  }
  return least;
}

int usableCpus() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const double cpus = known ? CPU_COUNT(&allowed) : double(sysconf(_SC_NPROCESSORS_ONLN));
  return int(std::ceil(std::min(cpus, ownGroup().cpus())));
}

size_t usableMemory() {
  const double physical = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  const auto least = size_t(std::min(physical, ownGroup().bytes()));
  rlimit space{};
  return getrlimit(RLIMIT_AS, &space) == 0 ? std::min<size_t>(least, space.rlim_cur) : least;
}

}  // namespace shoal
