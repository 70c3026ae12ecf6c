// A bootstrap filter as one would write it in C++. Like Shoal's, it resamples systematically when the
// effective sample size is under half of the particles.
#pragma once

#include <algorithm>
#include <vector>

#include "test/bench/plain/plain.h"

namespace plain {

class Filter {
 public:
  explicit Filter(size_t particles) : logWeights_(particles), weights_(particles), parents_(particles) {}

  // `move(state, t)` takes one particle through step t, and gives its log likelihood. Without `resamples`
  // this is importance sampling, which is all that a model needs if it only draws at its start.
  template <class Start, class Move>
  void run(int steps, bool resamples, Start start, Move move) {
    stopwatch_ = {};
    std::vector<decltype(start())> states(logWeights_.size());
    std::ranges::generate(states, start);
    auto children = states;
    for (int t = 0; t < steps; ++t) {
      for (size_t i = 0; i < states.size(); ++i)
        if (logWeights_[i] > -HUGE_VAL) logWeights_[i] += move(states[i], t);
      if (!resamples || t + 1 == steps || !resample()) continue;
      for (size_t i = 0; i < states.size(); ++i) children[i] = states[parents_[i]];
      states.swap(children);
    }
    logEvidence += weigh();
    seconds = stopwatch_.seconds();
  }

  Random random{1};
  double logEvidence = 0;
  double seconds = 0;

 private:
  // Gives the log of the mean weight.
  double weigh() {
    const double top = std::ranges::max(logWeights_);
    total_ = squares_ = 0;
    for (size_t i = 0; i < weights_.size(); ++i) {
      weights_[i] = std::exp(logWeights_[i] - top);
      total_ += weights_[i];
      squares_ += square(weights_[i]);
    }
    return top + std::log(total_ / double(weights_.size()));
  }

  bool resample() {
    const auto count = double(weights_.size());
    const double logMean = weigh();
    if (square(total_) >= 0.5 * count * squares_) return false;
    logEvidence += logMean;
    double point = uniform(random) * total_ / count;
    double reached = weights_[0];
    size_t last = 0;
    for (size_t& parent : parents_) {
      while (reached < point && last + 1 < weights_.size()) reached += weights_[++last];
      parent = last;
      point += total_ / count;
    }
    std::ranges::fill(logWeights_, 0);
    return true;
  }

  std::vector<double> logWeights_;
  std::vector<double> weights_;
  std::vector<size_t> parents_;
  double total_ = 0;
  double squares_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace plain
