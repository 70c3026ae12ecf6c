// Random programs for marginalisation. Each returns the reals `a` and `b`.
#pragma once

#include <cstdint>
#include <string>

namespace shoal::test {

// A prior, some way for its draw to travel, and children that are observed, drawn or not conjugate at all.
// The first kConjugatePairs seeds take each pair in turn, and travel nowhere.
constexpr int kConjugatePairs = 18;
std::string randomConjugate(uint64_t seed);

// A linear-Gaussian series, with the answers of a dense Kalman filter.
struct LinearProgram {
  std::string source;
  double logEvidence;
  double mean, sd;  // of `a`
};
// With `branches`, each statement stands in both arms of a random branch, which changes only how it runs.
LinearProgram randomLinear(uint64_t seed, bool branches);

}  // namespace shoal::test
