// From one variable's runs of draws to its figures.
#pragma once

#include <span>
#include <vector>

#include "rt/summary/chains.h"
#include "rt/summary/sample.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

// The values with the most mass, with their keys and probabilities. The runs' values are integers.
std::vector<ProbableValue> mostProbable(std::span<const DrawRun> runs);

// Sorts by falling probability, and keeps the first kMostValues.
void keepMostProbable(std::vector<ProbableValue>& values);

// Sets the quantiles and the histogram. The runs' values are reals, and their masses sum to 1.
void describeShape(Variable& variable, std::span<const DrawRun> runs);

// Sets `mcse` and `collapsed` from the other figures, for particles.
void describeError(Variable& variable);

class Describer {
 public:
  Describer(const Sample& sample, bool withPercentiles)
      : sample_(sample), withPercentiles_(withPercentiles) {}

  // Sets all but `values`. The runs' values are reals, which for a category only tell its values apart, and
  // their masses sum to 1. `uniform` says that within a sweep no draw affects the value.
  void describe(Variable& variable, std::span<const DrawRun> runs, bool uniform);

 private:
  void describeChains(Variable& variable, std::span<const DrawRun> runs);
  double essOfDensity();

  const Sample& sample_;
  bool withPercentiles_;
  ChainDiagnoser diagnoser_;
  std::optional<double> essOfDensity_;
  size_t traced_ = 0;
};

}  // namespace shoal::rt
