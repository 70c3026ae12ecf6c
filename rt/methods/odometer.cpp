#include "rt/methods/odometer.h"

#include "rt/heap/errors.h"
#include "rt/population/interrupt.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr size_t kUsualWheels = 16;

[[noreturn]] void refuse(const Lane* lane, int64_t limit, const char* what) {
  raiseAt(lane, 0,
          format("{} is too large to enumerate: it has more than {} {}",
                 lane->depth > 0 ? "the query" : "the model", limit, what),
          lane->depth > 0 ? "use SMC for it instead: infer(particles: 1000) { ... }"
                          : "use --method smc instead");
}

}  // namespace

int64_t Odometer::choose(const Lane* lane, int64_t alternatives) {
  if (++choices_ > kMostChoices) refuse(lane, kMostChoices, "draws in all its runs");
  if (position_ < wheels_.size()) return std::min(wheels_[position_++].taken, alternatives - 1);
  if (position_ == kMostChoicesInRun) refuse(lane, kMostChoicesInRun, "draws in one run");
  if (alternatives < 1 || alternatives - 1 > kMostRuns - knownRuns_) refuse(lane, kMostRuns, "runs");
  knownRuns_ += alternatives - 1;
  wheels_.reserve(kUsualWheels);
  wheels_.push_back({0, alternatives});
  ++position_;
  return 0;
}

bool Odometer::advance() {
  wheels_.resize(std::exchange(position_, 0));
  while (!wheels_.empty() && ++wheels_.back().taken == wheels_.back().alternatives) wheels_.pop_back();
  return !wheels_.empty();
}

double Odometer::shareDone() const {
  double share = 1;
  for (size_t i = position_; i-- > 0;)
    share = (double(wheels_[i].taken) + share) / double(wheels_[i].alternatives);
  return share;
}

void enumerate(const Program& program, Origin origin, Entry entry, const Word* arguments, Word* results,
               const std::function<void(const Lane&)>& visit) {
  LoneParticle particle(program);
  Odometer odometer;
  do {
    // Every run has the same stream, so an inner SMC query gives the same answer to the same choices.
    particle.start(origin);
    if (particle.stop->load(std::memory_order_relaxed)) throw Interrupted();
    particle.enumerating = 1;
    particle.odometer = &odometer;
    try {
      entry(&particle, arguments, results);
    } catch (...) {
      rethrowAt(&particle);
    }
    visit(particle);
    particle.clearVariables();
    origin.prints = false;
  } while (odometer.advance() && !(origin.outer && origin.outer->logWeight == kDead));
}

int64_t shoal_choose(Lane* lane, int64_t alternatives) {
  return particleOf(lane).odometer->choose(lane, alternatives);
}

}  // namespace shoal::rt
