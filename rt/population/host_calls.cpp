// The functions of rt/abi.h through which host code drives its population.
#include <cstdio>
#include <string>

#include "rt/population/population.h"

namespace shoal::rt {

void shoal_launch(Lane* host, const Kernel* kernel, Word* words) { host->population->launch(*kernel, words); }

void shoal_checkpoint(Lane* host, int64_t site) { host->population->checkpoint(site); }

bool shoal_any(Lane* host, Column* flags) { return host->population->any(asColumn(flags)); }

void shoal_track(Lane* host, int64_t track, Object* const* leaves, int64_t count) {
  host->population->track(track, {leaves, size_t(count)});
}

void shoal_variable_open(Lane* lane, int64_t variable) { lane->population->openVariable(variable); }

void shoal_print(Lane* lane, const Object* text) {
  if (lane->population && lane->population->isHost(lane) && !lane->population->survives()) return;
  const std::string line = std::string(textOf(text)) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace shoal::rt
