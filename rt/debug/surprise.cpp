#include "rt/debug/surprise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "rt/debug/probe.h"
#include "rt/population/harshness.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

// A probe takes ten times as long as a sweep, so a small one comes first.
constexpr int64_t kScreeningParticles = 128;
constexpr int64_t kUsualParticles = 10'000;
constexpr int64_t kMostParticlesProbed = 100'000;
constexpr int64_t kMostVisits = 30'000'000;

// In log density. A normal value that falls 20 below the typical one is 6.4 standard deviations out.
constexpr double kOutlying = 20;
constexpr double kHopeless = 50;  // with nothing to compare it to

using Group = std::vector<const Sighting*>;

double perValue(const Sighting* sighting) {
  return sighting->logDensity() / double(std::max<int64_t>(sighting->size, 1));
}

double survivingShare(const Sighting* sighting) { return sighting->after.ess() / sighting->before.ess(); }

template <class Measure>
double ranked(Group& group, size_t rank, Measure measure) {
  std::ranges::nth_element(group, group.begin() + ptrdiff_t(rank), {}, measure);
  return measure(group[rank]);
}

struct Verdict {
  const Sighting* sighting;
  std::string reason;
  const char* hint = "check that value, or give the model wider tails";
};

// Judges the data of one `observe` against each other, since densities have no scale of their own. Unless the
// probe is `faithful` to the run its particles may be poor, and then many data would look bad.
std::optional<Verdict> judge(Group group, bool faithful) {
  const size_t count = group.size();
  const Sighting* first = group.front();
  const double typical = ranked(group, count / 2, perValue);
  const auto drop = [&](const Sighting* each) { return typical * double(each->size) - each->logDensity(); };
  const Sighting* worst = std::ranges::max(group, {}, drop);
  const double density = worst->logDensity();
  if (density == -INFINITY) return std::nullopt;  // it ends one branch of the model, and another survives
  faithful |= worst->visits == 1;                 // nothing was drawn
  if (faithful && typical < -kHopeless) {
    return Verdict{worst,
                   format("its log density is {:.4g}{}", density,
                          count > 1 ? ", and most of the others here fit badly too" : ""),
                   "check the units of the data and the priors; if they are right, use another method"};
  }
  if (count < 2) return std::nullopt;

  const double spread = typical - ranked(group, std::max<size_t>(count / (faithful ? 4 : 10), 1), perValue);
  // The least of n values of a heavy-tailed distribution falls about 2 log n short.
  const double allowed = std::max({kOutlying, 10 + 2 * std::log(count), (faithful ? 5 : 20) * spread}) +
                         2 * double(worst->size - 1);
  // A vague prior alone makes the first unlikely.
  if (density < (worst == first ? -kHopeless : -kOutlying) && drop(worst) > allowed) {
    return Verdict{worst, format("its log density is {:.4g}, where {:.3g} is typical", density,
                                 typical * double(worst->size))};
  }

  const Sighting* narrowest = std::ranges::min(group, {}, survivingShare);
  const double left = narrowest->after.ess();
  if (faithful && left > 0 && left < Harshness::kCollapsed && survivingShare(narrowest) < 0.005 &&
      drop(narrowest) > kOutlying / 2 && ranked(group, count / 2, survivingShare) > 0.1) {
    return Verdict{narrowest, format("it cuts the effective particles from {:.0f} to {:.1f}",
                                     narrowest->before.ess(), left)};
  }
  return std::nullopt;
}

bool runsSweeps(Method method) { return !runsChains(method) && method != Method::Enumerate; }

Settings asSweep(Settings settings, int64_t particles) {
  if (!runsSweeps(settings.method)) settings.repeat = 1;
  if (settings.method != Method::Importance) settings.method = Method::Smc;
  settings.passes.vectorize = true;
  settings.particles = particles;
  return settings;
}

// A chain has found parameters that fit, which a sweep from the prior may not.
void fixAtLastDraw(Settings& settings, const Schema& schema, const Checks& checks, const Draws& draws) {
  settings.fixed.resize(schema.parameters.size());
  for (const auto& [parameter, leaf] : checks.returnedParameters) {
    const std::vector<Word>& values = draws.leaves[leaf].values;
    if (schema.parameters[parameter].moved && !settings.fixed[parameter] && !values.empty())
      settings.fixed[parameter] = {values.back()};
  }
}

bool isSuspect(const Outcome& outcome) {
  if (outcome.sweeps.empty()) return false;
  if (outcome.method == Method::Enumerate) return outcome.logEvidence < -kOutlying;
  return outcome.harshest < Harshness::kSuspect;
}

}  // namespace

std::vector<Diagnostic> warnOfSurprises(Model& model, const std::vector<Word>& inputs,
                                        const Settings& settings, const Outcome& outcome) {
  const Checks& checks = *model.checks();
  if (checks.observations.empty() || !isSuspect(outcome)) return {};
  const bool sweeps = runsSweeps(outcome.method);
  const int64_t wanted = sweeps ? std::min(outcome.particles, kMostParticlesProbed) : kUsualParticles;
  Settings probing = asSweep(settings, std::min(wanted, kScreeningParticles));
  if (outcome.chains) fixAtLastDraw(probing, model.schema(), checks, outcome.sweeps.front());
  Probed probed = probe(model, inputs, probing);

  int64_t visits = 1;
  bool suspect = outcome.harshest == -INFINITY || !probed.survived;
  for (const Sighting& sighting : probed.sightings) {
    visits += sighting.visits;
    suspect |= sighting.logDensity() < -kOutlying - 2 * double(sighting.size - 1);
  }
  if (!suspect) return {};
  const int64_t mostVisits = outcome.partial ? kMostVisits / 10 : kMostVisits;  // the time may have run out
  if (const int64_t more = std::min(wanted, mostVisits * *probing.particles / visits);
      more > probing.particles) {
    probing.particles = more;
    probed = probe(model, inputs, probing);
  }

  std::map<int64_t, Group> groups;
  for (const Sighting& sighting : probed.sightings) groups[sighting.site].push_back(&sighting);
  const Inputs data(model.schema(), probed.globals.data());
  std::vector<Diagnostic> warnings;
  for (const Location& where : checks.observations) {
    const auto group = groups.find(where.packed());
    if (group == groups.end()) continue;
    const auto verdict = judge(group->second, sweeps && probing.particles == outcome.particles);
    const std::string datum = verdict ? data.describe(verdict->sighting->datum) : "";
    if (datum.empty()) continue;
    warnings.push_back(
        {where, format("almost no particle explains {}: {}", datum, verdict->reason), verdict->hint});
  }
  return warnings;
}

void nameFatalDatum(Model& model, const std::vector<Word>& inputs, const Settings& settings,
                    Diagnostic& error) {
  const std::vector<Location>& observations = model.checks()->observations;
  if (observations.empty()) return;
  const int64_t particles =
      runsSweeps(settings.method) ? settings.particles.value_or(kUsualParticles) : kUsualParticles;
  const Probed probed = probe(model, inputs, asSweep(settings, std::min(particles, kMostParticlesProbed)));
  // A loop whose draw was summed out weighs once, at its head, and the probe finds the observation inside.
  const bool mayBeSummed =
      std::ranges::count(observations, error.where) == 0 && probed.deathSite > error.where.packed();
  if (probed.survived || (probed.deathSite != error.where.packed() && !mayBeSummed)) return;
  for (const Sighting& sighting : std::views::reverse(probed.sightings)) {
    if (sighting.site != probed.deathSite || sighting.after.ess() > 0) continue;
    const std::string datum = Inputs(model.schema(), probed.globals.data()).describe(sighting.datum);
    error.where = Location::unpack(sighting.site);
    if (!datum.empty()) error.message += " of " + datum;
    return;
  }
}

}  // namespace shoal::rt
