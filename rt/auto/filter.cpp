#include "rt/auto/filter.h"

#include <algorithm>

#include "rt/auto/advice.h"
#include "rt/methods/run.h"

namespace shoal::rt {
namespace {

constexpr double kParticlesForEss = 25;  // 10,000 for the usual goal
constexpr double kFewestParticles = 10'000;
constexpr double kMostFilterParticles = 1'000'000;
constexpr int64_t kPlottedParticles = 1000;

bool isTracked(const Variable& variable) {
  const size_t mark = variable.name.find_first_of("@[.");
  return mark != std::string::npos && variable.name[mark] == '@';
}

}  // namespace

void addFilter(Study& study, const Budget& budget, Conclusion& conclusion) {
  Outcome& outcome = conclusion.outcome;
  if (!outcome.chains && outcome.method != Method::Enumerate) return;
  // A page plots the checkpoints, but is whole without them.
  const bool onlyPlots = study.schema().tracks.empty() && study.run().output.trace.empty();
  if (onlyPlots && (study.run().output.report.empty() || !outcome.chains)) return;
  Settings settings = conclusion.settings;
  settings.method = Method::Smc;
  settings.repeat = 1;
  settings.particles =
      int64_t(std::clamp(kParticlesForEss * settings.targetEss, kFewestParticles, kMostFilterParticles));
  if (onlyPlots) settings.particles = kPlottedParticles;
  std::optional<Outcome> sweep;
  try {
    sweep = study.infer(settings, budget, 1);
  } catch (const Error& error) {
    if (onlyPlots) return;
    if (!isExtinction(error)) throw;
    outcome.warnings.push_back(
        {error.diagnostics.front().where,
         "there are no tracks and no trace, since every particle of their sweep died here",
         "use --method smc with more --particles for them"});
    return;
  }
  if (!sweep) {
    if (onlyPlots) return;
    outcome.warnings.push_back(
        {{}, "there are no tracks and no trace, since the run was stopped before their sweep"});
    return;
  }
  Conclusion filter = study.conclude(settings, std::move(*sweep), 0);
  std::vector<Variable>& tracks = filter.summary.variables;
  std::erase_if(tracks, [](const Variable& variable) { return !isTracked(variable); });
  if (!onlyPlots) conclusion.remedies.forTracks = remediesFor(study, filter, budget).forTracks;
  bool lacking = false;
  for (Variable& track : tracks) {
    track.unreliable = conclusion.judged && !isRare(track) && shortfallOf(track, settings.targetEss) > 1;
    if (track.unreliable && !std::exchange(lacking, true))
      outcome.warnings.push_back({track.where, "this track is unreliable", "use --method smc for it"});
  }
  conclusion.unmet |= lacking;
  std::ranges::move(tracks, std::back_inserter(conclusion.summary.variables));
  conclusion.trace = std::move(filter.trace);
}

}  // namespace shoal::rt
