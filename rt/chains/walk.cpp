#include "rt/chains/walk.h"

#include <algorithm>
#include <cmath>

namespace shoal::rt {
namespace {

constexpr int kPriorDraws = 9;
// Each coordinate takes runs of its own, and so does each pair. A survey for a place alone pays in sweeps.
constexpr size_t kMostSurveyed = 500;
constexpr size_t kMostPlaced = 50;
constexpr size_t kMostCorrelatedForPlace = 8;
constexpr int64_t kMostCycles = 30;
constexpr int64_t kIterationsForCycle = 5;  // so that a very short warm-up has a short survey, or none
constexpr int64_t kMostSteps = 16;          // in an iteration

}  // namespace

ParameterWalk::ParameterWalk(Job& job, Proposal::Target target)
    : prior_(job.run(Variant::Form::Prior)),
      target_(target),
      warmup_(warmupOf(job.settings)),
      current_(job),
      proposed_(job),
      proposal_(target) {}

// The data may exclude all tame values, so every other start stays as it was drawn.
bool ParameterWalk::start(Random& random) {
  if (prior_ && !current_.draw(*prior_, random.bits())) return false;
  proposed_ = current_;
  if (starts_++ % 2 == 0 && size() <= kMostSurveyed) tame(random);
  return true;
}

// A vague prior gives values such as 1e-200, where the likelihood is level or overflows. They are replaced by
// ordinary ones that the prior likes about as well, and children before their parents.
void ParameterWalk::tame(Random& random) {
  constexpr double kWild = 30;
  constexpr double kGreatestLoss = 5;
  for (size_t i = size(); i-- > 0;) {
    if (std::abs(current_.position()[i]) < kWild) continue;
    position_ = current_.position();
    position_[i] = 4 * random.uniform() - 2;
    if (proposed_.moveTo(*prior_, position_) && proposed_.isComplete() &&
        proposed_.logPrior() > current_.logPrior() - kGreatestLoss)
      current_ = proposed_;
  }
}

void ParameterWalk::measurePrior(Random& random) {
  if (!spreads_.empty()) return;
  std::vector<Vector> distances(size());
  for (int draw = 0; draw < kPriorDraws; ++draw) {
    if (!proposed_.draw(*prior_, random.bits()) || proposed_.position().size() != size()) continue;
    for (size_t i = 0; i < size(); ++i)
      distances[i].push_back(std::abs(proposed_.position()[i] - current_.position()[i]));
  }
  proposed_ = current_;
  for (Vector& some : distances) {
    std::ranges::sort(some);
    const double spread = some.empty() ? 0 : some[some.size() / 2];
    spreads_.push_back((spread > 0 && std::isfinite(spread) ? spread : 1) / 4);
  }
  proposal_.restart({.axes = Matrix(spreads_)}, warmSteps());
}

void ParameterWalk::survey(Random& random, Aim aim, const Likelihood& likelihood,
                           const std::function<bool()>& adopt) {
  SurveyPlan plan{.cycles = std::min(kMostCycles, warmup_ / kIterationsForCycle),
                  .correlates = aim != Aim::Place || size() <= kMostCorrelatedForPlace};
  if (plan.cycles == 0 || size() > (aim == Aim::Place ? kMostPlaced : kMostSurveyed)) return;
  measurePrior(random);
  for (const double spread : spreads_) plan.lengths.push_back(std::min(spread, 0.5));
  const auto logPrior = [&](const Vector& position) {
    return proposed_.moveTo(*prior_, position) ? proposed_.logPrior() : kDead;
  };
  Vector position = current_.position();
  std::optional<Ellipsoid> shape = rt::survey({logPrior, likelihood}, plan, position, random);
  const ParameterValues former = current_;
  if (!current_.moveTo(*prior_, position) || !adopt()) {
    current_ = former;
  } else if (shape && aim == Aim::Shape) {
    proposal_.restart(std::move(*shape), warmSteps());
  } else if (shape && aim == Aim::PlainSteps) {
    proposal_.setConditionalAxes(std::move(shape->axes));
  }
}

// A run of the model costs little beside a conditional sweep. And a covariance takes more steps to learn than
// a short warm-up has iterations.
int64_t ParameterWalk::stepsIn(const Iteration& iteration) const {
  const auto size = int64_t(this->size());
  const int64_t usual = target_ == Proposal::Target::Conditional
                            ? std::min(1 + 2 * size, std::max<int64_t>(10, size))
                            : 1 + size / 4;
  const int64_t needed = iteration.warmsUp() ? (100 + 5 * size) * size / iteration.warmup : 0;
  return std::min(std::max(usual, std::min(needed, size)), kMostSteps);
}

bool ParameterWalk::propose(Random& random) {
  measurePrior(random);
  position_ = current_.position();
  logProposalRatio_ = proposal_.draw(position_, random);
  return proposed_.moveTo(*prior_, position_) &&
         std::abs(proposed_.logPrior() - current_.logPrior()) <= kWildestChange;
}

bool ParameterWalk::decide(Random& random, const Iteration& iteration, double logLikelihoodRatio) {
  const double logRatio = logLikelihoodRatio + proposed_.logPrior() - current_.logPrior() + logProposalRatio_;
  const bool accepted = random.accepts(logRatio);
  if (accepted) std::swap(current_, proposed_);
  accepted_.count(iteration, accepted ? 1 : 0);
  if (iteration.warmsUp())
    proposal_.learn(current_.position(), logRatio > kDead ? std::exp(std::min(logRatio, 0.0)) : 0);
  return accepted;
}

}  // namespace shoal::rt
