#include "rt/auto/study.h"

#include <algorithm>
#include <cmath>

#include "rt/methods/run.h"

namespace shoal::rt {

void Course::note(int64_t sweep, const Step& step, int64_t particles) {
  ++stepsOfSweep_[sweep];
  if (sweep == 0 && (step.resampled || !step.where))
    lossAtSite_[step.where.packed()] += std::log(double(particles) / step.ess);
}

int64_t Course::checkpoints() const {
  int64_t most = 0;
  for (const auto& [sweep, steps] : stepsOfSweep_) most = std::max(most, steps);
  return most;
}

Location Course::costliest(const Schema& schema) const {
  const auto worst =
      std::ranges::max_element(lossAtSite_, {}, [](const auto& entry) { return entry.second; });
  // No checkpoint follows the last observations.
  return worst == lossAtSite_.end() || worst->first == 0 ? schema.lastObservation
                                                         : Location::unpack(worst->first);
}

int64_t Study::rowsOfData() const {
  int64_t most = 0;
  for (const Schema::Input& input : schema().inputs) {
    if (schema().types[input.type].kind == Schema::Kind::Array && inputs_[input.firstGlobal].integer != 0)
      most = std::max(most, lengthOf(asArray(inputs_[input.firstGlobal + 1].object)));
  }
  return most;
}

void Study::compile(const Settings& settings) {
  for (const Variant& variant : variantsFor(schema(), settings)) model_.program(variant);
}

std::optional<Outcome> Study::attempt(const Settings& settings, Observers observers, Course* course) {
  progress_.done = progress_.total = progress_.steps = 0;
  observers.progress = &progress_;
  if (course) {
    observers.step = [&, others = std::move(observers.step)](int64_t sweep, const Step& step) {
      course->note(sweep, step, *settings.particles);
      if (others) others(sweep, step);
    };
  }
  try {
    Outcome outcome = rt::infer(model_, inputs_, settings, observers);
    seconds_ += outcome.seconds;
    return outcome;
  } catch (const Error& error) {
    if (std::string_view(error.what()) != Interrupted().what()) throw;
    return std::nullopt;
  }
}

std::optional<Outcome> Study::infer(Settings settings, const Budget& budget, double share, Course* course) {
  settings.prints &= std::exchange(prints_, false);
  const Budget::Alarm alarm(budget, share);
  return attempt(settings, reporter_.observers(), course);
}

Conclusion Study::conclude(const Settings& settings, Outcome outcome, int look) {
  Conclusion conclusion = reporter_.conclude(std::move(outcome), look);
  conclusion.settings = settings;
  return conclusion;
}

Course Study::survey(Settings settings, const Budget& budget) {
  constexpr int64_t kParticles = 512;
  settings.method = Method::Smc;
  settings.particles = std::min(kParticles, settings.particles.value_or(kParticles));
  settings.repeat = 1;
  settings.prints = false;
  Course course;
  const Budget::Alarm alarm(budget, 0.5);
  try {
    attempt(settings, {}, &course);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the course up to there is all that is wanted
  }
  return course;
}

}  // namespace shoal::rt
