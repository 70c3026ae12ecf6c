// Ancestor sampling in a Markov model. Before each step, compiled code rehearses it with the retained draws
// (passes/conditional.h), which multiplies a copy of each weight by the density of that step after that past.
#include "rt/population/conditioning.h"
#include "rt/population/population.h"

namespace shoal::rt {

bool Population::beginRehearsal() {
  if (launches_ == 0) return false;
  flush(Sums::Needed);
  if (dead() || !retains()) return false;
  if (!spareWeights_) spareWeights_.emplace(blocks_);
  std::copy_n(weights_->logs(), particles(), spareWeights_->logs());
  weights_.swap(spareWeights_);
  rehearsal_ = {host_.logWeight, lastSums_, checkpointIsDue_};
  sumsAreCurrent_ = false;
  return true;
}

void Population::endRehearsal(bool completed) {
  flush(completed ? Sums::Needed : Sums::NotNeeded);
  if (dead()) return;
  weights_.swap(spareWeights_);
  host_.logWeight = rehearsal_->hostWeight;
  lastSums_ = rehearsal_->sums;
  checkpointIsDue_ = rehearsal_->checkpointIsDue && !completed;
  sumsAreCurrent_ = true;
  rehearsal_.reset();
  if (completed) resample(spareWeights_->select(conditioning()->uniform()));
}

}  // namespace shoal::rt
