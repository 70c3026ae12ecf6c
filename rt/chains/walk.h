// A random walk over the moved parameters: its start, its survey of the posterior (survey.h) and its steps
// (proposal.h).
#pragma once

#include <functional>

#include "rt/chains/driver.h"
#include "rt/chains/parameters.h"
#include "rt/chains/proposal.h"

namespace shoal::rt {

constexpr int kMostRefreshes = 10;  // sweeps that may die before a place that a survey has found is given up

// One step is `propose`, then the caller's estimate of the likelihood under `proposed()`, then `decide`.
class ParameterWalk {
 public:
  // The log likelihood under `proposed()`, or an estimate. It must still work after it has thrown.
  using Likelihood = std::function<double()>;

  ParameterWalk(Job& job, Proposal::Target target);

  bool start(Random& random);                                  // draws them from their prior
  bool moves() const { return !current_.position().empty(); }  // else there is nothing to propose
  ParameterValues& current() { return current_; }
  const ParameterValues& current() const { return current_; }
  ParameterValues& proposed() { return proposed_; }

  enum class Aim : uint8_t {
    Place,      // only to reach the bulk of the posterior
    Shape,      // also to give all the steps its shape
    PlainSteps  // or to give the plain ones the shape that it has under the present path
  };
  // For warm-up. It moves `current()` if `adopt`, which is called there, agrees.
  void survey(Random& random, Aim aim, const Likelihood& likelihood, const std::function<bool()>& adopt);

  int64_t stepsIn(const Iteration& iteration) const;
  // False if the proposal is outside the support: give `decide` -inf then.
  bool propose(Random& random);
  // Takes the log ratio of the likelihoods, proposed over current. Returns whether `current()` has changed.
  bool decide(Random& random, const Iteration& iteration, double logLikelihoodRatio);
  double acceptance() const { return accepted_.value(); }

 private:
  size_t size() const { return current_.position().size(); }
  int64_t warmSteps() const { return warmup_ * stepsIn({.index = 0, .warmup = warmup_}); }
  void tame(Random& random);
  void measurePrior(Random& random);

  Run* prior_;
  Proposal::Target target_;
  int64_t warmup_;
  ParameterValues current_, proposed_;
  Proposal proposal_;
  Vector position_;
  Vector spreads_;  // a fraction of the prior's, in each coordinate
  double logProposalRatio_ = 0;
  int64_t starts_ = 0;
  Rate accepted_;
};

}  // namespace shoal::rt
