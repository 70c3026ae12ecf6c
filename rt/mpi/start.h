// What the ranks settle before a run. All of them must make these calls, and null stands for a lone process.
#pragma once

#include <span>
#include <string>

#include "rt/data/data.h"
#include "rt/mpi/ranks.h"

namespace shoal::rt {

// Throws Error unless all have the same model and the same words after the program's name.
void requireOneRun(Ranks* ranks, const Schema& schema, std::span<const std::string> command);

// Ranks that may use the same CPUs of one machine divide them.
int defaultThreads(Ranks* ranks);

// 32 bits, so that it is short to type and survives JSON readers that hold numbers as doubles.
uint64_t randomSeed(Ranks* ranks);

// Rank 0 reads the files and standard input for all.
DataOptions readByFirst(Ranks* ranks, DataOptions options);

}  // namespace shoal::rt
