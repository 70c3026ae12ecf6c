#include "rt/chains/replay.h"

#include <cmath>

#include "rt/chains/random.h"
#include "rt/heap/errors.h"

namespace shoal::rt {
namespace {

Replay& replayOf(Lane* lane) { return *particleOf(lane).replay; }

}  // namespace

ReplayResult Replay::run(const Origin& origin, const ReplayPlan& plan, Trace& trace, Row& row) {
  trace.clear();
  plan_ = &plan;
  trace_ = &trace;
  result_ = {};
  hint_ = 0;
  particle_.clearVariables();  // of a run that threw
  particle_.start(origin);
  if (particle_.stop->load(std::memory_order_relaxed)) throw Interrupted();
  particle_.replay = this;
  try {
    program_.model(&particle_, nullptr, row.refill());
  } catch (...) {
    rethrowAt(&particle_);
  }
  particle_.clearVariables();
  result_.logWeight = particle_.logWeight;
  return result_;
}

[[gnu::always_inline]] inline Replay::Answer Replay::begin(uint64_t address, bool continuous,
                                                           bool parameter) {
  Trace::Draw& draw = trace_->add(address);
  draw.continuous = continuous;
  draw.parameter = parameter;
  found_ = plan_->source ? plan_->source->find(address, hint_) : Trace::kAbsent;
  fresh_ = true;
  if (found_ == Trace::kAbsent) return kDraw;
  hint_ = found_ + 1;
  if (found_ >= plan_->redrawFrom && found_ < plan_->redrawTo) return kDraw;
  fresh_ = false;
  leaf_ = found_ == plan_->replaced ? &plan_->replacement : plan_->source->firstLeafOf(found_);
  if (found_ >= plan_->kept) return kReuse;
  draw.logDensity = (*plan_->source)[found_].logDensity;
  if (std::isfinite(draw.logDensity)) result_.keptDensity += draw.logDensity;
  return kKeep;
}

[[gnu::always_inline]] inline Word Replay::reusedLeaf(bool isReference) {
  const Word word = *leaf_++;
  trace_->addLeaf(word, isReference);
  if (isReference) retain(word.object);
  return word;
}

[[gnu::always_inline]] inline bool Replay::end(double logDensity) {
  trace_->last().logDensity = logDensity;
  if (found_ == Trace::kAbsent && !plan_->drawsMissing) return false;
  // A sampler may round to where the density is zero or has a pole. Such a value counts while nothing
  // changes.
  const bool usual = std::isfinite(logDensity);
  if (fresh_) {
    if (usual) result_.freshDensity += logDensity;
    return true;
  }
  const double former = (*plan_->source)[found_].logDensity;
  if (!usual) return found_ < plan_->trusted || (found_ != plan_->replaced && logDensity == former);
  if ((found_ == plan_->replaced || plan_->shifted) && std::abs(logDensity - former) > kWildestChange)
    return false;
  result_.reusedDensity += logDensity;
  result_.formerDensity += former;
  return true;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// What passes/replay.cpp calls.
int64_t shoal_replay_begin(Lane* lane, int64_t address, int64_t continuous, int64_t parameter) {
  return replayOf(lane).begin(uint64_t(address), continuous != 0, parameter != 0);
}
int64_t shoal_replay_reuse_int(Lane* lane) { return replayOf(lane).reusedLeaf(false).integer; }
double shoal_replay_reuse_real(Lane* lane) { return replayOf(lane).reusedLeaf(false).real; }
Object* shoal_replay_reuse_object(Lane* lane) { return replayOf(lane).reusedLeaf(true).object; }
void shoal_replay_note_int(Lane* lane, int64_t leaf) { replayOf(lane).freshLeaf({.integer = leaf}, false); }
void shoal_replay_note_real(Lane* lane, double leaf) { replayOf(lane).freshLeaf({.real = leaf}, false); }
void shoal_replay_note_object(Lane* lane, Object* leaf) { replayOf(lane).freshLeaf({.object = leaf}, true); }
double shoal_replay_end(Lane* lane, double logDensity) { return replayOf(lane).end(logDensity) ? 0 : kDead; }
void shoal_replay_pass(Lane* lane) {
  if (Replay* replay = particleOf(lane).replay) replay->pass();  // a query may share the model's functions
}

// What passes/address.cpp calls.
int64_t shoal_hash_value(Lane* /*lane*/, const Object* value) { return int64_t(hashValue(value)); }
int64_t shoal_swap_stream(Lane* lane, int64_t state) {
  return int64_t(std::exchange(lane->random, uint64_t(state)));
}
void shoal_seed_query(Lane* lane, int64_t seed) { particleOf(lane).run->nesting().nextKey = uint64_t(seed); }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
