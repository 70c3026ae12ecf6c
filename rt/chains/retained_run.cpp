#include "rt/chains/retained_run.h"

#include <algorithm>

namespace shoal::rt {
namespace {

// For one iteration. A run of the model costs little beside a sweep.
constexpr size_t kMostRedrawn = 4;
constexpr int kRedraws = 3;  // of each
// With fewer, an estimate of the likelihood favours the parameters that make it least noisy.
constexpr uint32_t kFewestScouts = 100;

bool areEqual(const Choice& left, const Choice& right) {
  if (left.address != right.address || left.kind != right.kind) return false;
  return left.kind == Choice::Kind::Reference ? equalValues(left.value.object, right.value.object)
                                              : left.value.integer == right.value.integer;
}

size_t countChanges(std::span<const Choice> before, std::span<const Choice> after) {
  size_t changes = 0;
  for (size_t i = 0; i < after.size(); ++i) changes += i >= before.size() || !areEqual(before[i], after[i]);
  return changes;
}

}  // namespace

RetainedRun::RetainedRun(Job& job)
    : job_(job), walk_(job, Proposal::Target::Conditional), rerun_(job), row_(rerun_.row()) {}

bool RetainedRun::start(Random& random, ConditionalSweep& sweep, bool prints) {
  return walk_.start(random) && takePath(random, sweep, prints);
}

bool RetainedRun::takePath(Random& random, ConditionalSweep& sweep, bool prints) {
  if (sweep.run(random.bits(), parameters(), nullptr, prints) == kDead || !rescore(sweep.chosen()))
    return false;
  std::swap(path_, sweep.chosen());
  return true;
}

// A long path holds its parameters in place, however badly they fit. So this survey sums over the paths.
void RetainedRun::findPlace(Random& random, ConditionalSweep& sweep) {
  if (!walk_.moves() || path_.choices.empty()) return;
  std::unique_ptr<ConditionalSweep> idle;
  const auto withScout = [&](const auto& use) {  // one that throws is dropped
    std::unique_ptr<ConditionalSweep> scout =
        idle ? std::move(idle)
             : std::make_unique<ConditionalSweep>(job_, std::max(sweep.particles(), kFewestScouts), false);
    const auto result = use(*scout);
    idle = std::move(scout);
    return result;
  };
  const auto estimate = [&](ConditionalSweep& scout) {
    return scout.run(random.bits(), walk_.proposed(), nullptr);
  };
  const auto adopt = [&](ConditionalSweep& scout) {
    for (int tries = 0; tries < kMostRefreshes; ++tries)
      if (takePath(random, scout, false)) return true;
    return false;
  };
  walk_.survey(
      random, ParameterWalk::Aim::Place, [&] { return withScout(estimate); },
      [&] { return withScout(adopt); });
}

// It fails only if vector and scalar code round a threshold differently.
bool RetainedRun::rescore(const Path& path) {
  rerun_.load(path.choices);
  const double logDensity = rerun_.scoreSampled(parameters());
  if (logDensity == kDead) return false;
  logDensity_ = logDensity;
  std::swap(row_, rerun_.row());
  harshest_ = rerun_.harshest();
  parameterDraws_.clear();
  for (size_t i = 0; i < rerun_.trace().size(); ++i)
    if (rerun_.trace()[i].parameter) parameterDraws_.push_back(i);
  return true;
}

void RetainedRun::update(Random& random, const Iteration& iteration, Path* chosen) {
  size_t changes = 0;
  if (chosen && rescore(*chosen)) {
    changes = countChanges(path_.choices, chosen->choices);
    std::swap(path_, *chosen);
  } else {
    rerun_.load(path_.choices);
  }
  updated_.count(iteration, double(changes), double(path_.choices.size()));
  redrawParameters(random);
  if (walk_.moves()) moveParameters(random, iteration);
}

// A redraw keeps every address, so the list of parameters' draws stays as it is.
void RetainedRun::redrawParameters(Random& random) {
  const size_t count = parameterDraws_.size();
  for (size_t i = 0; i < std::min(count, kMostRedrawn); ++i)
    redraw(random, parameterDraws_[count <= kMostRedrawn ? i : random.below(count)]);
}

void RetainedRun::redraw(Random& random, size_t draw) {
  double present = rerun_.scoreOthers(parameters(), draw, std::nullopt);
  if (present == kDead) return;
  bool changed = false;
  for (int i = 0; i < kRedraws; ++i) {
    const double proposed = rerun_.scoreOthers(parameters(), draw, random.bits());
    if (!random.accepts(proposed - present)) continue;
    present = proposed;
    changed = true;
    auto choice = std::ranges::find(path_.choices, rerun_.trace()[draw].address, &Choice::address);
    for (const Word leaf : rerun_.trace().leavesOf(draw)) {
      if (choice->kind == Choice::Kind::Reference) path_.references.push_back(Handle::share(leaf.object));
      choice++->value = leaf;
    }
  }
  if (changed) rescore(path_);
}

void RetainedRun::moveParameters(Random& random, const Iteration& iteration) {
  const int64_t index = iteration.index;
  if (index == 0 || index == iteration.warmup / 4 || index == iteration.warmup / 2) {
    walk_.survey(
        random, index == 0 ? ParameterWalk::Aim::Shape : ParameterWalk::Aim::PlainSteps,
        [&] { return rerun_.score(walk_.proposed()); }, [&] { return rescore(path_); });
  }
  for (int64_t steps = walk_.stepsIn(iteration); steps > 0; --steps) {
    const double proposed = walk_.propose(random) ? rerun_.score(walk_.proposed()) : kDead;
    if (!walk_.decide(random, iteration, proposed - logDensity_)) continue;
    logDensity_ = proposed;
    std::swap(row_, rerun_.row());
  }
}

void RetainedRun::describe(Draws& draws) const {
  if (!path_.choices.empty()) draws.rates.emplace_back("update", updated_.value());
  if (walk_.moves()) draws.rates.emplace_back("acceptance", walk_.acceptance());
}

}  // namespace shoal::rt
