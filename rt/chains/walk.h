// A Gaussian random walk over the moved parameters, which learns its covariance and its scale during warm-up
// (Haario, Saksman and Tamminen 2001; Andrieu and Thoms 2008).
#pragma once

#include <vector>

#include "rt/chains/driver.h"
#include "rt/chains/parameters.h"

namespace shoal::rt {

// One step is `propose`, then the caller's estimate of the likelihood under `proposed()`, then `decide`.
class ParameterWalk {
 public:
  // `noisy` says that the likelihood is only estimated, which calls for a lower rate of acceptance.
  ParameterWalk(Job& job, bool noisy);

  bool start(Random& random);                                  // draws them from their prior
  bool moves() const { return !current_.position().empty(); }  // else there is nothing to propose
  ParameterValues& current() { return current_; }
  const ParameterValues& current() const { return current_; }
  ParameterValues& proposed() { return proposed_; }

  // False if the proposal is outside the support: give `decide` -inf then.
  bool propose(Random& random);
  // Takes the log ratio of the likelihoods, proposed over current. Returns whether `current()` has changed.
  bool decide(Random& random, const Iteration& iteration, double logLikelihoodRatio);
  double acceptance() const { return accepted_.value(); }

 private:
  void chooseFirstSteps(Random& random);
  void adapt(const Iteration& iteration, double probability);
  void closeWindow();

  Run* prior_;
  bool noisy_;
  ParameterValues current_, proposed_;
  Rate accepted_;
  std::vector<double> noise_, position_;
  std::vector<double> root_;  // of the covariance: lower triangular by rows, or its diagonal if it is large
  double logScale_ = 0;
  bool probing_ = false;  // the next step has length zero
  int64_t probes_ = 0;
  double cap_ = 1;  // how often such a step is accepted
  // The window of warm-up from which the next covariance comes.
  std::vector<double> mean_, squares_;
  int64_t seen_ = 0;
  int64_t moved_ = 0;
  int64_t windowEnd_ = 0;
};

}  // namespace shoal::rt
