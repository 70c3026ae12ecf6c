// Runs Markov chains, whatever their kernel: their starts, warm-up, draws, progress and interruption.
#pragma once

#include <functional>
#include <memory>

#include "rt/chains/job.h"
#include "rt/chains/random.h"
#include "rt/chains/row.h"

namespace shoal::rt {

struct Iteration {
  int64_t index;   // from 0, warm-up included
  int64_t warmup;  // how many are discarded
  double power;    // of the observations' weight: below 1 only while `--anneal` cools

  bool warmsUp() const {
    return index < warmup;
  }  // only then may a kernel adapt, and only later do rates count
};

// How often something succeeded after warm-up.
class Rate {
 public:
  void count(const Iteration& iteration, double successes, double trials = 1) {
    if (iteration.warmsUp()) return;
    successes_ += successes;
    trials_ += trials;
  }
  double value() const { return trials_ > 0 ? successes_ / trials_ : 0; }

 private:
  double successes_ = 0;
  double trials_ = 0;
};

// One chain. All its calls come from one thread, and all its randomness from the `random` that they are
// given.
class Chain {
 public:
  virtual ~Chain() = default;

  // Draws everything anew. If every particle dies it returns false, and is called again.
  virtual bool start(Random& random, bool prints) = 0;
  virtual int64_t deathSite() const = 0;  // after such a start
  virtual int64_t particles() const = 0;  // in a sweep
  virtual void step(Random& random, const Iteration& iteration) = 0;

  virtual const Row& row() const = 0;
  virtual double logDensity() const = 0;  // for `lp__`
  virtual double harshest() const = 0;    // of its present state, for Outcome::harshest
  // Adds its rates. It is also called after an interruption, which may have left a step half done.
  virtual void describe(Draws& draws) const = 0;
};

// `workers` is for the chain's own use, and null if the chains run side by side.
using ChainMaker = std::function<std::unique_ptr<Chain>(int64_t index, Workers* workers)>;

// Chains run side by side, unless `sharesThreads`: then they take turns, each with all the threads.
Outcome runChains(Job& job, bool sharesThreads, const ChainMaker& make);

int64_t warmupOf(const Settings& settings);
int64_t chainsOf(const Settings& settings);  // `--repeat` multiplies them. Throws Error past the limits.

// Whether sweeps of this size gain more from sharing the threads than chains do from running side by side.
bool sweepsShareThreads(const Settings& settings, int64_t particles);

}  // namespace shoal::rt
