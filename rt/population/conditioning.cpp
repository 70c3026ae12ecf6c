#include "rt/population/conditioning.h"

#include <algorithm>

namespace shoal::rt {
namespace {

constexpr double kGreatestOffset = 1 - 0x1p-40;

}  // namespace

uint32_t Descent::enforce(Block block, uint32_t* firstChild, uint32_t end) const {
  const uint32_t after = std::clamp(parent + 1, block.begin, block.end);
  for (uint32_t i = after; i > block.begin && firstChild[i - 1] > child; --i) firstChild[i - 1] = child;
  for (uint32_t i = after; i < block.end && firstChild[i] <= child; ++i) firstChild[i] = child + 1;
  return block.end <= parent ? std::min(end, child) : std::max(end, child + 1);
}

Conditioning::Conditioning(uint32_t particles, Joiner joiner)
    : particles_(particles),
      joiner_(std::move(joiner)),
      lineages_(particles),
      past_(joiner_ ? padded(particles) : 0),
      sparePast_(past_.size()) {}

void Conditioning::start(const Path* retained, uint64_t key) {
  random_ = Random(key);
  // Systematic resampling treats slots differently, so no one slot may be the retained particle's.
  lineages_.start(retained, uint32_t(random_.below(particles_)));
  std::ranges::fill(past_, Word{});
  checkpoints_ = 0;
  phase_ = random_.below(spacing_);
}

void Conditioning::spaceJoins() {
  const size_t joins = std::max(kFewestJoins, particles_ / kParticlesForJoin);
  spacing_ = std::max<size_t>((checkpoints_ + joins - 1) / joins, 1);
}

bool Conditioning::joinsAtCheckpoint() {
  const size_t index = checkpoints_++;
  return replaysAncestors() && index % spacing_ == phase_;
}

// Metropolis steps whose proposals follow the weights (Lindsten, Jordan and Schön, section 6.1).
uint32_t Conditioning::join(const Weights& weights) {
  uint32_t parent = lineages_.retainedSlot();
  const auto future = [&](uint32_t slot) { return joiner_(slot) - past_[slot].real - weights.logs()[slot]; };
  std::optional<double> present;
  for (int i = 0; i < kProposalsOfJoin; ++i) {
    const uint32_t candidate = weights.select(random_.uniform());
    if (candidate == parent) continue;
    const double proposed = future(candidate);
    if (proposed == kDead) continue;
    if (!present) present = future(parent);
    if (!random_.accepts(proposed - *present)) continue;
    parent = candidate;
    present = proposed;
  }
  return parent;
}

// Systematic resampling lays N evenly spaced points over the weights. Given that one of them falls on the
// parent, it is uniform there, and that settles the offset and the child (Chopin and Singh 2015).
std::optional<Descent> Conditioning::descend(const Weights& weights, std::optional<uint32_t> parent) {
  if (!parent) {
    lineages_.retainIn(kNoSlot);
    return std::nullopt;
  }
  const double point = weights.shareBelow(*parent, random_.uniform()) * particles_;
  const uint32_t child = std::min(uint32_t(point), particles_ - 1);
  lineages_.retainIn(child);
  return Descent{*parent, child, std::clamp(child + 1 - point, 0.0, kGreatestOffset)};
}

void Conditioning::resample(const Weights& weights, Runs runs, Queue& queue) {
  lineages_.resample(runs, queue);
  if (!replaysAncestors()) return;
  for (uint32_t slot = 0; slot < particles_; ++slot) past_[slot].real += weights.logs()[slot];
  queue.push(Queue::Gather{runs, past_.data(), sparePast_.data()});
  past_.swap(sparePast_);
}

}  // namespace shoal::rt
