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
constexpr size_t kLongestTail = 1000;
constexpr double kHeavyWeightIndex = 0.6;

class WeightTail {
 public:
  void add(double weight) {
    if (weight == 0) return;
    carriers_.add(weight);
    squares_ += weight * weight;
    if (greatest_.size() <= kLongestTail || weight > greatest_.top()) greatest_.push(weight);
    if (greatest_.size() > kLongestTail + 1) greatest_.pop();
  }

  // The tail is short beside the ESS, so that under a narrow but bounded likelihood it sees the bound.
  bool isHeavy() {
    const double ess = 1 / squares_;
    if (ess < kLeastEss || !carriers_.areFew()) return false;
    while (double(greatest_.size()) > 3 * std::sqrt(ess) + 1) greatest_.pop();
    const double threshold = greatest_.top();
    const auto count = double(greatest_.size() - 1);
    double sum = 0;
    for (; !greatest_.empty(); greatest_.pop()) sum += std::log(greatest_.top() / threshold);
    return sum / count > kHeavyWeightIndex;
  }

 private:
  Carriers carriers_;
  double squares_ = 0;
  std::priority_queue<double, std::vector<double>, std::greater<>> greatest_;
};

}  // namespace

bool hasHeavyTail(const Variable& variable, std::span<const DrawRun> runs) {
  if (variable.ess < kLeastEss) return false;
  std::vector<DrawRun> distances(runs.begin(), runs.end());
  double farthest = 0;
  for (DrawRun& run : distances) {
    run.value.real = std::abs(run.value.real / 2 - variable.q50 / 2);
    farthest = std::max(farthest, run.value.real);
  }
  const double count = std::min(std::sqrt(variable.ess), double(kLongestTail));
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
  const std::vector<double> shares = sharesOf(sweeps, false);
  WeightTail ofParticles;
  WeightTail ofFounders;
  for (size_t s = 0; s < sweeps.size(); ++s) {
    const Draws& draws = sweeps[s];
    double family = 0;
    for (size_t i = 0; i < draws.weights.size(); ++i) {
      ofParticles.add(draws.weights[i] * shares[s]);
      family += draws.weights[i] * shares[s];
      if (i >= draws.splits.size() || draws.splits[i] == 0) ofFounders.add(std::exchange(family, 0));
    }
  }
  return ofParticles.isHeavy() || ofFounders.isHeavy();
}

}  // namespace shoal::rt
