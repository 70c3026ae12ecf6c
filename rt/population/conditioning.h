// What makes a sweep conditional (Andrieu, Doucet and Holenstein 2010): the retained particle survives every
// resampling, and with ancestor sampling (Lindsten, Jordan and Schön 2014) it may change its past at each.
#pragma once

#include <functional>
#include <optional>

#include "rt/chains/random.h"
#include "rt/population/lineages.h"
#include "rt/population/weights.h"

namespace shoal::rt {

constexpr int kProposalsOfJoin = 3;  // each costs a run of the whole model
// In a sweep. So the joins take about as many runs as there are particles.
constexpr uint32_t kParticlesForJoin = 4;
constexpr uint32_t kFewestJoins = 8;

// A systematic resampling in which `child` descends from `parent`.
struct Descent {
  uint32_t parent;
  uint32_t child;
  double offset;

  // Corrects what Weights::placeOffspring gave, where rounding or a negligible weight has lost `child`.
  uint32_t enforce(Block block, uint32_t* firstChild, uint32_t end) const;
};

class Conditioning {
 public:
  // The log of the weight of a whole run that makes the draws of the particle in `slot` and then the
  // remaining retained ones, times the density of the latter.
  using Joiner = std::function<double(uint32_t slot)>;

  // Ancestors are sampled by `joiner`, if there is one, unless the model turns out to be Markov.
  Conditioning(uint32_t particles, Joiner joiner);

  void start(const Path* retained, uint64_t key);
  Lineages& lineages() { return lineages_; }
  double uniform() { return random_.uniform(); }

  uint64_t retainedState = 0;  // a hash of what an ancestor must share with the retained particle

  void noteMarkov() { markov_ = true; }
  bool isMarkov() const { return markov_; }

  // A join costs a run of the whole model, so a long sweep tries them only at some of its checkpoints. This
  // spaces those to suit the latest sweep. A spacing that followed the chain's state would not be exact.
  void spaceJoins();
  bool joinsAtCheckpoint();  // once for each

  // The steps of a resampling. Without a parent, no particle is retained from then on.
  uint32_t join(const Weights& weights);  // gives the retained particle's parent
  std::optional<Descent> descend(const Weights& weights, std::optional<uint32_t> parent);
  void resample(const Weights& weights, Runs runs, Queue& queue);

 private:
  bool replaysAncestors() const { return joiner_ && !markov_ && lineages_.retains(); }

  uint32_t particles_;
  Joiner joiner_;
  Lineages lineages_;
  Random random_{0};
  bool markov_ = false;
  size_t checkpoints_ = 0;  // in this sweep
  size_t spacing_ = 1;
  size_t phase_ = 0;
  Buffer<Word> past_, sparePast_;  // the log weight of each particle's lineage, up to the last resampling
};

}  // namespace shoal::rt
