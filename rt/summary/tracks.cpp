#include "rt/summary/tracks.h"

#include <algorithm>

#include "rt/summary/variables.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr size_t kLongestTrackedJson = 1024;  // short, because it is kept for every visit

}  // namespace

Tracks::Tracks(const Layouts& layouts, bool oneSweep) : layouts_(layouts), oneSweep_(oneSweep) {
  for (const Schema::Track& track : layouts.schema().tracks) {
    const size_t index = std::ranges::find(names_, track.name, &Name::name) - names_.begin();
    if (index == names_.size()) names_.push_back({track.name});
    nameOfTrack_.push_back(index);
  }
}

Tracks::SweepVisit Tracks::summarize(size_t track, const Draws& draws) const {
  const Schema::Track& statement = layouts_.schema().tracks[track];
  const Sample sample({&draws, 1}, Sample::Kind::Particles);
  VariableFinder finder(layouts_, sample, {kLongestTrackedJson, !oneSweep_});
  const Holders visitors = finder.whereTrue(finder.allDraws(), 0);
  std::vector<Variable> variables;
  if (!visitors.empty())
    variables = finder.find(visitors, statement.type, 1, statement.name, statement.where);
  return {draws.logEvidence, std::move(variables)};
}

void Tracks::add(int64_t sweep, size_t track, SweepVisit summary) {
  Name& name = names_[nameOfTrack_[track]];
  const size_t number = name.visitsOfSweep[sweep]++;
  if (number == name.visits.size()) name.visits.emplace_back();
  Visit& visit = name.visits[number];
  visit.waiting[sweep] = std::move(summary);
  for (; !visit.waiting.empty() && visit.waiting.begin()->first == visit.nextSweep; ++visit.nextSweep) {
    SweepVisit& next = visit.waiting.begin()->second;
    visit.pool.add(next.logEvidence, std::move(next.variables));
    visit.waiting.erase(visit.waiting.begin());
  }
}

std::vector<Variable> Tracks::finish() {
  std::vector<Variable> all;
  for (Name& name : names_) {
    for (size_t number = 0; number < name.visits.size(); ++number) {
      Visit visit = std::move(name.visits[number]);
      for (auto& [sweep, next] : visit.waiting) visit.pool.add(next.logEvidence, std::move(next.variables));
      for (Variable& variable : visit.pool.finish()) {
        variable.name.insert(name.name.size(), format("@{}", number));
        all.push_back(std::move(variable));
      }
    }
  }
  return all;
}

}  // namespace shoal::rt
