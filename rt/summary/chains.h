// Convergence diagnostics for Markov chains: Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021),
// "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC".
#pragma once

#include <span>
#include <vector>

#include "rt/summary/summary.h"

namespace shoal::rt {

struct ChainDiagnostics {
  double rHat = kNoFigure;  // the greater of the rank-normalised split R-hat and its folded form
  double bulkEss = 1;
  double meanEss = 1;  // without ranks, for the error of the mean
};

class ChainDiagnoser {
 public:
  // Chains of fewer than four draws are left out, and the others are cut to the length of the shortest.
  ChainDiagnostics diagnose(std::span<const std::vector<double>> chains);

 private:
  struct Ranked {
    double value;
    uint32_t index;
  };

  void toNormalScores(std::span<const Ranked> sorted, std::span<double> out);

  std::vector<double> scores_;  // of each whole rank, kept from one variable to the next
};

}  // namespace shoal::rt
