// The warnings about a model and its data, for `run`, `check` and built executables. See docs/debugging.md.
#pragma once

#include <vector>

#include "rt/data/data.h"
#include "rt/inference.h"

namespace shoal::rt {

constexpr double kDefaultCorrelation = 0.7;

class Debugger {
 public:
  // `correlation` is the |r| above which two columns count as correlated.
  Debugger(Model& model, const Data& data, double correlation);

  // Those that need no inference. It may run the model's constants, in the main variant of `settings`.
  std::vector<Diagnostic> ofModel(const Settings& settings) const;
  // Those, and the ones that a finished run gives cause for.
  std::vector<Diagnostic> ofRun(const Settings& settings, const Outcome& outcome) const;
  // Those that may explain why a run failed. It also adds to the error what it can.
  std::vector<Diagnostic> ofFailure(const Settings& settings, Error& error) const;

 private:
  Model& model_;
  const Data& data_;
  double correlation_;
  std::vector<Diagnostic> known_;  // to the compiler and the reader of the data
};

}  // namespace shoal::rt
