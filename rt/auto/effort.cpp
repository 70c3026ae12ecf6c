#include "rt/auto/effort.h"

#include <algorithm>
#include <cmath>

#include "rt/population/conditioning.h"

namespace shoal::rt {
namespace {

// An error estimated from sixteen replicates is off by about a fifth. A model that needs a second round has
// skewed evidences, and gets twice as many.
constexpr int64_t kSweeps = 16;
constexpr int64_t kFirstParticles = 640;
constexpr int64_t kFirstParticlesOverQueries = 64;  // each may run thousands of its own
constexpr double kLargeSweep = 20'000;
constexpr double kMostSweeps = 1'000'000;
constexpr double kFewestIterations = 10;
constexpr double kMostIterations = 1e9;
constexpr int64_t kGibbsParticles = 30;
constexpr double kMostGibbsParticles = 500;
constexpr double kStickyEss = 0.1;  // for each iteration
constexpr double kStickyEssOfWalk = 0.01;
constexpr double kScalarsUnthinned = 2e7;
constexpr double kKeptForEachEffective = 3;

// To two digits, so that the command that repeats the choice is easy to read.
int64_t roundedUp(double count) {
  const double unit = std::pow(10.0, std::max(0.0, std::floor(std::log10(count)) - 1));
  return int64_t(std::ceil(count / unit - 1e-9) * unit);
}

void setIterations(Settings& settings, double iterations, double expectedEss, double scalars) {
  iterations = std::clamp(iterations, kFewestIterations, kMostIterations);
  const auto chains = double(settings.chains);
  const double kept = std::max(std::clamp(kScalarsUnthinned / scalars / chains, 200.0, 1000.0),
                               kKeptForEachEffective * expectedEss / chains);
  settings.thin = std::max<int64_t>(1, int64_t(iterations / kept));
  settings.samples = roundedUp(iterations / double(settings.thin));
}

// For want of particles that explain the data.
bool sticks(const Settings& settings, const GrowthHints& hints) {
  const double ofIteration = hints.ess / double(settings.samples * settings.thin * settings.chains);
  if (settings.method == Method::Pmmh) return ofIteration < kStickyEssOfWalk;
  return settings.method >= Method::Pg && !hints.walks && ofIteration < kStickyEss;
}

int64_t warmupFor(const Settings& settings) {
  return roundedUp(double(settings.samples * settings.thin + 2) / 3);
}

}  // namespace

Settings firstEffort(Method method, Settings asked, const Goal& goal, const GrowthHints& hints) {
  asked.method = method;
  if (method == Method::Enumerate) return asked;
  if (!runsChains(method)) {
    if (!asked.particles) asked.particles = hints.nestedNoise ? kFirstParticlesOverQueries : kFirstParticles;
    if (!goal.statesRepeat) asked.repeat = kSweeps;
    return asked;
  }
  if (!goal.statesChains) asked.chains = kChosenChains;
  if (goal.statesSamples) return asked;
  if (method >= Method::Pg && !asked.particles)
    asked.particles = kGibbsParticles * (method == Method::Pgas ? 1 : 4);
  setIterations(asked,
                method == Method::Lmh    ? 15'000
                : method == Method::Pmmh ? 1500
                                         : 300,
                0, hints.scalars);
  if (!goal.statesWarmup) asked.warmup = warmupFor(asked);
  return asked;
}

Settings scaledEffort(Settings settings, double factor, const Goal& goal, const GrowthHints& hints) {
  if (settings.method == Method::Enumerate) return settings;
  if (runsChains(settings.method)) {
    if (goal.statesSamples) return settings;
    const auto iterations = double(settings.samples * settings.thin);
    double ofIterations = factor;
    if (settings.particles && !goal.statesParticles && factor > 1 && sticks(settings, hints)) {
      const auto particles = double(*settings.particles);
      settings.particles = roundedUp(std::min(particles * std::sqrt(factor), kMostGibbsParticles));
      ofIterations = std::max(factor * particles / double(*settings.particles), std::sqrt(factor));
    }
    setIterations(settings, iterations * ofIterations, hints.ess * factor, hints.scalars);
    if (!goal.statesWarmup) settings.warmup = warmupFor(settings);
    return settings;
  }
  const auto particles = double(*settings.particles);
  double ofParticles = settings.repeat == kSweeps && factor > 1 ? std::max(1.0, factor / 2) : factor;
  if (hints.nestedNoise) ofParticles = hints.sweepsAgree ? 1 : std::sqrt(factor);
  if (hints.sweepsAgree) ofParticles = std::min(ofParticles, std::max(1.0, kLargeSweep / particles));
  if (goal.statesRepeat) ofParticles = factor;
  if (goal.statesParticles) ofParticles = 1;
  if (ofParticles != 1) settings.particles = roundedUp(particles * ofParticles);
  if (!goal.statesRepeat && ofParticles != factor)
    settings.repeat = roundedUp(std::min(kMostSweeps, double(settings.repeat) * factor / ofParticles));
  return settings;
}

double sizeOf(const Settings& settings) {
  if (!runsChains(settings.method)) return drawsOf(settings);
  return double(settings.chains * settings.repeat) *
         double(settings.samples * settings.thin + settings.warmup.value_or(0));
}

double drawsOf(const Settings& settings) {
  return double(settings.repeat) * double(runsChains(settings.method) ? settings.chains * settings.samples
                                                                      : settings.particles.value_or(1));
}

double unitCost(const Settings& settings, const Outcome& latest, int64_t checkpoints) {
  constexpr double kSweep = 20;       // a sweep's fixed cost
  constexpr double kLoggedDraws = 3;  // for each particle of a conditional sweep
  constexpr double kReplay = 20;
  const double particles = double(latest.particles > 0 ? latest.particles : settings.particles.value_or(100));
  if (!runsChains(settings.method)) return 1;
  if (settings.method == Method::Lmh) return kReplay;
  if (settings.method < Method::Lmh) return kSweep + particles;
  const double joins =
      std::min(double(checkpoints), std::max<double>(kFewestJoins, particles / kParticlesForJoin));
  const double replays = 2 + (latest.replaysAncestors ? kProposalsOfJoin * joins : 0);
  return kSweep + kLoggedDraws * particles + kReplay * replays;
}

}  // namespace shoal::rt
