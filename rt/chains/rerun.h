// Runs the model on the draws that a conditional sweep has logged, to score them or to get their results.
#pragma once

#include "rt/chains/replay.h"
#include "rt/population/lineages.h"

namespace shoal::rt {

// A score is the log of the run's weight times the density of its draws. It is -inf unless the run makes just
// the loaded draws, in their order.
class Rerun {
 public:
  explicit Rerun(Job& job);

  void load(std::span<const Choice> choices, std::span<const Choice> more = {});

  double score(ParameterValues& parameters) { return run(parameters, {}, 0, 0); }
  // For draws that were made under these parameters, and so stand even if rounding has left them no density.
  double scoreSampled(ParameterValues& parameters) {
    return run(parameters, {.trusted = source_.size()}, 0, 0);
  }
  // Without the density of the draws before `more`.
  double scoreRest(ParameterValues& parameters) {
    return run(parameters, {.kept = firstOfRest_}, 0, firstOfRest_);
  }
  // Without the density of one draw, which is made anew if there is a key for that.
  double scoreOthers(ParameterValues& parameters, size_t draw, std::optional<uint64_t> key);

  // Of the latest run.
  const Trace& trace() const { return made_; }
  Row& row() { return row_; }
  double harshest() const { return replay_.harshest(); }

 private:
  double run(ParameterValues& parameters, ReplayPlan plan, size_t omitFrom, size_t omitTo, uint64_t key = 0);

  Run& run_;
  Replay replay_;
  Trace source_, made_;
  size_t firstOfRest_ = 0;
  Row row_;
};

}  // namespace shoal::rt
