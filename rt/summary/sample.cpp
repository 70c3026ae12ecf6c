#include "rt/summary/sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal::rt {
namespace {

Sample::Kind kindOf(const Outcome& outcome) {
  if (outcome.chains) return Sample::Kind::Chains;
  return outcome.method == Method::Enumerate ? Sample::Kind::Exact : Sample::Kind::Particles;
}

}  // namespace

std::vector<double> sharesOf(std::span<const Draws> sweeps, bool chains) {
  double greatest = -std::numeric_limits<double>::infinity();
  for (const Draws& draws : sweeps) greatest = std::max(greatest, draws.logEvidence);
  std::vector<double> shares;
  for (const Draws& draws : sweeps) {
    const double evidence = draws.logEvidence == greatest ? 1 : std::exp(draws.logEvidence - greatest);
    shares.push_back(chains ? double(draws.weights.size()) : evidence);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

Sample::Sample(const Outcome& outcome) : Sample(outcome.sweeps, kindOf(outcome)) {}

Sample::Sample(std::span<const Draws> sweeps, Kind kind) : kind_(kind) {
  size_t total = 0;
  for (const Draws& draws : sweeps) total += draws.weights.size();
  if (total >= UINT32_MAX) throw Error({}, "there are more than 4 billion draws to summarise");
  cumulative_.resize(total + 1);
  distances_.resize(total, kUnrelated);

  const std::vector<double> shares = sharesOf(sweeps, kind == Kind::Chains);
  uint32_t begin = 0;
  for (size_t s = 0; s < sweeps.size(); ++s) {
    const Draws& draws = sweeps[s];
    const auto count = uint32_t(draws.weights.size());
    if (count == 0) continue;
    for (uint32_t i = 0; i < count; ++i) {
      cumulative_[begin + i + 1] = cumulative_[begin + i] + draws.weights[i] * shares[s];
    }
    uint32_t* distances = distances_.data() + begin;
    distances[0] = kOtherSweep;
    for (uint32_t i = 1; i < count && !draws.splits.empty(); ++i) {
      const uint32_t split = draws.splits[i - 1];
      distances[i] = split == 0 ? kUnrelated : draws.resamplings - split + 1;
    }
    const bool severalFounders = std::find(distances, distances + count, kUnrelated) != distances + count;
    sweeps_.push_back({&draws, shares[s], begin, begin + count, severalFounders});
    resamplings_ = std::max(resamplings_, draws.resamplings);
    begin += count;
  }
  for (size_t block = 0; block + kBlock <= total; block += kBlock) {
    uint32_t greatest = 0;
    for (size_t i = block; i < block + kBlock; ++i) greatest = std::max(greatest, distances_[i]);
    blockDistances_.push_back(greatest);
  }
}

uint32_t Sample::greatestDistance(uint32_t begin, uint32_t end) const {
  uint32_t greatest = 0;
  while (begin < end && greatest < kOtherSweep) {
    const bool wholeBlock = begin % kBlock == 0 && end - begin >= kBlock;
    greatest = std::max(greatest, wholeBlock ? blockDistances_[begin / kBlock] : distances_[begin]);
    begin += wholeBlock ? kBlock : 1;
  }
  return greatest;
}

}  // namespace shoal::rt
