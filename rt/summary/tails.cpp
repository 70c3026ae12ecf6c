// A tail's index is estimated as by Hill (1975): the mean of log(x / u) over the values x above a threshold
// u. The variance is finite if the index is below 1/2, and the mean if it is below 1.
#include "rt/summary/tails.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "rt/summary/quantiles.h"

namespace shoal::rt {
namespace {

constexpr double kLeastEss = 100;  // below which a tail has too few draws to show its shape
constexpr double kLongestTail = 1000;
constexpr double kHeavyWeightIndex = 0.6;
constexpr double kHeavyFounderIndex = 0.7;  // the chances of resampling alone give about 0.3

// Visits the share of the whole weight that each particle has, or else each founder's descendants.
template <class Visit>
void forEachWeight(std::span<const Draws> sweeps, bool ofFounders, Visit visit) {
  const std::vector<double> shares = sharesOf(sweeps, false);
  for (size_t s = 0; s < sweeps.size(); ++s) {
    const Draws& draws = sweeps[s];
    double weight = 0;
    for (size_t i = 0; i < draws.weights.size(); ++i) {
      weight += draws.weights[i] * shares[s];
      if (!ofFounders || i >= draws.splits.size() || draws.splits[i] == 0) visit(std::exchange(weight, 0));
    }
  }
}

bool areHeavy(std::span<const Draws> sweeps, bool ofFounders) {
  Carriers carriers;
  double squares = 0;
  forEachWeight(sweeps, ofFounders, [&](double weight) {
    carriers.add(weight);
    squares += weight * weight;
  });
  if (1 / squares < kLeastEss || !carriers.areFew()) return false;

  // The tail is short beside the ESS, so that under a narrow but bounded likelihood it sees the bound.
  const auto count = size_t(3 / std::sqrt(squares));
  std::priority_queue<double, std::vector<double>, std::greater<>> greatest;
  forEachWeight(sweeps, ofFounders, [&](double weight) {
    if (greatest.size() <= count || weight > greatest.top()) greatest.push(weight);
    if (greatest.size() > count + 1) greatest.pop();
  });
  const double threshold = greatest.top();
  double sum = 0;
  for (; !greatest.empty(); greatest.pop()) sum += std::log(greatest.top() / threshold);
  return sum / double(count) > (ofFounders ? kHeavyFounderIndex : kHeavyWeightIndex);
}

}  // namespace

bool hasHeavyTail(const Variable& variable, std::span<const DrawRun> runs) {
  if (variable.ess < kLeastEss) return false;
  std::vector<DrawRun> distances(runs.begin(), runs.end());
  double farthest = 0;
  for (DrawRun& run : distances) {
    run.value.real = std::abs(run.value.real / 2 - variable.q50 / 2);
    farthest = std::max(farthest, run.value.real);
  }
  const double count = std::min(std::sqrt(variable.ess), kLongestTail);
  const double share = count / variable.ess;
  const double threshold = quantiles(distances, 0, farthest, std::vector{1 - share}).front();
  if (threshold == 0) return false;  // a rare event, not a tail
  double index = 0;
  for (const DrawRun& run : distances)
    if (run.value.real > threshold)
      index += run.mass / share * (std::log(run.value.real) - std::log(threshold));
  return index > 0.5 * (1 + 3 / std::sqrt(count));
}

bool hasHeavyWeights(std::span<const Draws> sweeps) {
  return areHeavy(sweeps, false) || areHeavy(sweeps, true);
}

}  // namespace shoal::rt
