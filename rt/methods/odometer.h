// Exact inference by re-execution. Each run of the model repeats the choices of the one before up to the last
// that has another alternative, as the wheels of an odometer turn.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "rt/population/particle.h"

namespace shoal::rt {

constexpr int64_t kMostRuns = 10'000'000;
constexpr int64_t kMostChoicesInRun = 10'000;
constexpr int64_t kMostChoices = 200'000'000;  // in all the runs together

class Odometer {
 public:
  int64_t choose(const Lane* lane, int64_t alternatives);
  bool advance();  // to the next run, if there is one
  // After a run: its draws, and the share of all runs that are done if like choices have like sequels.
  size_t depth() const { return position_; }
  double shareDone() const;

 private:
  struct Wheel {
    int64_t taken;
    int64_t alternatives;
  };

  std::vector<Wheel> wheels_;
  size_t position_ = 0;
  int64_t knownRuns_ = 1;  // those made, and those that the alternatives seen so far promise
  int64_t choices_ = 0;
};

// Runs a lane function once for each sequence of choices. After each run, `visit` is given the particle, dead
// or alive, and takes over the results. It stops early if an enclosing particle dies.
void enumerate(const Program& program, Origin origin, Entry entry, const Word* arguments, Word* results,
               const std::function<void(const Lane& particle)>& visit);

}  // namespace shoal::rt
