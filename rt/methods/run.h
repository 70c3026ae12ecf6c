// What every particle of one run shares: its program and seed, and for each thread the state of nested
// queries.
#pragma once

#include <memory>
#include <vector>

#include "rt/inference.h"
#include "rt/methods/answers.h"
#include "rt/population/population.h"

namespace shoal::rt {

class Cells;
class Sightings;

class Run {
 public:
  struct alignas(kCacheLine) Nesting {
    AnswerCache answers;
    std::vector<std::unique_ptr<Population>> idlePopulations;
    std::optional<uint64_t> nextKey;  // for the next query with particles, where a chain keeps its seed
  };

  // The keys under the seed.
  enum class Stream : uint8_t { Constants, Sweeps, Queries };

  Run(const Program& program, uint64_t seed, int threads)
      : program_(program), seed_(seed), nesting_(threads) {}

  const Program& program() const { return program_; }
  int threads() const { return int(nesting_.size()); }
  uint64_t key(Stream stream, uint64_t index) const { return subkey(subkey(seed_, uint64_t(stream)), index); }
  Nesting& nesting() { return nesting_[Workers::currentThread()]; }

  Cells* cells = nullptr;          // the data, while it is simulated
  Sightings* sightings = nullptr;  // while observations are probed

  const std::atomic<bool>* stop = &kNeverStopped;  // for its lanes

  // For nested queries.
  double targetEss = Settings().targetEss;
  std::atomic<int64_t> unsettledQuery;  // the greatest site of one that could not reach it

 private:
  const Program& program_;
  uint64_t seed_;
  std::vector<Nesting> nesting_;
};

// Up to this size, threads take whole sweeps. Above it they share one population, which needs less memory.
constexpr int64_t kSmallSweep = 50'000;

[[noreturn]] void raiseExtinction(int64_t site);
bool isExtinction(const std::exception& error);

}  // namespace shoal::rt
