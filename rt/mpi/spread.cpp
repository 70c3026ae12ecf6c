#include "rt/mpi/spread.h"

#include <algorithm>

#include "rt/mpi/draws.h"

namespace shoal::rt {
namespace {

// Summaries of tracks wait for the end of a round, so with tracks a round is only this many sweeps a thread.
constexpr int64_t kRoundWithTracks = 16;

struct Event {
  std::optional<Step> step;  // or else a visit
  size_t track = 0;
  std::string summary;
};
using Journals = std::vector<std::vector<Event>>;

Observers recording(const Observers& real, Journals& journals, int64_t first) {
  Observers made = real;
  if (real.step) {
    made.step = [&journals, first](int64_t sweep, const Step& step) {
      journals[sweep - first].push_back({step});
    };
  }
  if (real.track) {
    made.track = [&real, &journals, first](int64_t sweep, size_t track, const Draws& draws) {
      journals[sweep - first].push_back({{}, track, real.summarizeTrack(track, draws)});
    };
  }
  return made;
}

void replay(const Journals& journals, int64_t sweep, const Observers& observers) {
  for (const std::vector<Event>& journal : journals) {
    for (const Event& event : journal) {
      if (event.step) {
        observers.step(sweep, *event.step);
      } else {
        observers.addTrack(sweep, event.track, event.summary);
      }
    }
    ++sweep;
  }
}

void collectDraws(Ranks& ranks, const Schema& schema, std::vector<Draws>& sweeps) {
  const size_t stride = ranks.size();
  std::vector<Draws> mine;
  for (size_t i = ranks.rank(); i < sweeps.size(); i += stride) mine.push_back(std::move(sweeps[i]));
  std::vector<std::string> messages = ranks.exchange(packDraws(schema, mine));
  for (size_t from = 0; from < stride; ++from) {
    const std::string message = std::move(messages[from]);
    std::vector<Draws> theirs;
    if (int(from) == ranks.rank()) {
      theirs.swap(mine);
    } else {
      theirs = unpackDraws(schema, message);
    }
    for (size_t k = 0; k < theirs.size(); ++k) sweeps[from + k * stride] = std::move(theirs[k]);
  }
}

}  // namespace

void spread(Job& job, std::vector<Draws>& sweeps, const Work& work) {
  const auto all = int64_t(sweeps.size());
  Ranks* ranks = job.settings.ranks;
  if (!ranks) return work({0, 1, all}, job.observers);

  const int64_t round =
      job.observers.track ? kRoundWithTracks * ranks->size() * int64_t(greatest(ranks, job.threads())) : all;
  bool stopped = false;
  for (int64_t first = 0; first < all && !stopped; first += round) {
    const int64_t count = std::min(round, all - first);
    const Share share{first + ranks->rank(), ranks->size(), shareOf(ranks, count - ranks->rank())};
    Journals journals(count);
    stopped =
        ranks->together(job.progress(), [&] { work(share, recording(job.observers, journals, first)); });
    collect(ranks, journals);
    replay(journals, first, job.observers);
  }
  collectDraws(*ranks, job.schema, sweeps);
}

Outcome onEveryRank(Job& job, Outcome (*driver)(Job&)) {
  if (!job.settings.ranks) return driver(job);
  Outcome outcome;
  job.settings.ranks->together(job.progress(), [&] { outcome = driver(job); });
  return outcome;
}

void reconcile(Ranks* ranks, Outcome& outcome) {
  if (!ranks) return;
  struct Findings {
    double seconds;
    bool replaysAncestors;
    int64_t unsettledQuery;
  };
  const Findings mine{outcome.seconds, outcome.replaysAncestors, outcome.unsettledQuery.packed()};
  for (const std::string& message : ranks->exchange(bytes::pack(mine))) {
    const auto theirs = bytes::unpack<Findings>(message);
    outcome.seconds = std::max(outcome.seconds, theirs.seconds);
    outcome.replaysAncestors |= theirs.replaysAncestors;
    outcome.unsettledQuery =
        Location::unpack(std::max(outcome.unsettledQuery.packed(), theirs.unsettledQuery));
  }
}

}  // namespace shoal::rt
