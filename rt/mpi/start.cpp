#include "rt/mpi/start.h"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <random>

#include "support/format.h"
#include "support/machine.h"

namespace shoal::rt {
namespace {

std::vector<std::string> digestsOf(Ranks& ranks, const std::string& text) {
  return ranks.exchange(std::to_string(std::hash<std::string>()(text)));
}

}  // namespace

void requireOneRun(Ranks* ranks, const Schema& schema, std::span<const std::string> command) {
  if (!ranks) return;
  std::string run;
  for (const SourceFile& file : schema.files) run += file.text + '\0';
  for (const std::string& word : command.subspan(1)) run += word + '\0';
  const std::vector<std::string> digests = digestsOf(*ranks, run);
  for (size_t rank = 1; rank < digests.size(); ++rank) {
    if (digests[rank] == digests.front()) continue;
    throw Error({}, format("MPI ranks 0 and {} have different models or options", rank),
                "ranks share one run; to give each process a run of its own, set SHOAL_MPI=off");
  }
}

int defaultThreads(Ranks* ranks) {
  if (!ranks) return usableCpus();
  utsname machine{};
  uname(&machine);
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  const std::vector<std::string> places = digestsOf(
      *ranks, std::string(machine.nodename).append(reinterpret_cast<const char*>(&cpus), sizeof cpus));
  return std::max(1, usableCpus() / int(std::ranges::count(places, places[ranks->rank()])));
}

uint64_t randomSeed(Ranks* ranks) {
  return uint64_t(greatest(ranks, isFirst(ranks) ? std::random_device()() : 0));
}

DataOptions readByFirst(Ranks* ranks, DataOptions options) {
  if (ranks)
    options.load = [ranks](const std::string& path) {
      return ranks->fromFirst([&] { return loadData(path); });
    };
  return options;
}

}  // namespace shoal::rt
