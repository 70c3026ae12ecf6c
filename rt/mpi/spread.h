// Shares the sweeps or chains of a job among the ranks: rank r of n takes numbers r, r + n, r + 2n, ... Each
// has a random stream of its own, so it does not matter where it runs. A process that is alone takes all.
#pragma once

#include <functional>
#include <vector>

#include "rt/bytes.h"
#include "rt/chains/job.h"
#include "rt/mpi/ranks.h"

namespace shoal::rt {

// Some of one rank's sweeps or chains.
struct Share {
  int64_t first;
  int64_t stride;
  int64_t count;

  int64_t operator[](size_t position) const { return first + int64_t(position) * stride; }
};

// Calls `work`, perhaps several times, until it has filled in this rank's `sweeps`; and then fetches the
// others. What it tells its `observers` reaches those of the job on every rank. An Error is thrown on every
// rank.
using Work = std::function<void(const Share& share, const Observers& observers)>;
void spread(Job& job, std::vector<Draws>& sweeps, const Work& work);

// For anything else that is kept for each sweep or chain: fetches the elements that other ranks filled in.
template <class T>
void collect(Ranks* ranks, std::vector<T>& each) {
  if (!ranks) return;
  bytes::Out out;
  for (size_t i = ranks->rank(); i < each.size(); i += ranks->size()) bytes::transfer(out, each[i]);
  const std::vector<std::string> messages = ranks->exchange(std::move(out.text));
  for (size_t from = 0; from < messages.size(); ++from) {
    bytes::In in{messages[from].data()};
    for (size_t i = from; i < each.size(); i += messages.size()) bytes::transfer(in, each[i]);
  }
}

// For a method that has nothing to share out. An Error or an interruption on one rank is one on all.
Outcome onEveryRank(Job& job, Outcome (*driver)(Job&));

// Makes what a driver found besides its draws the same on all ranks.
void reconcile(Ranks* ranks, Outcome& outcome);

}  // namespace shoal::rt
