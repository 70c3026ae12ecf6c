#include "rt/population/history.h"

#include <algorithm>
#include <numeric>

namespace shoal::rt {
namespace {

// A past smaller than this is left alone, so small populations never prune and never allocate.
constexpr size_t kSmallPast = size_t{4} << 20;
constexpr size_t kColumnsBetweenPrunings = 8;
constexpr size_t kStretch = 8192;

size_t bytesOf(const Generation& generation) {
  return sizeof(Generation) +
         generation.width * (sizeof(uint32_t) + generation.columns.size() * sizeof(Word));
}

}  // namespace

void enlist(std::vector<StoredColumn*>& columns, StoredColumn* column) {
  column->position = columns.size();
  columns.push_back(column);
}

void delist(std::vector<StoredColumn*>& columns, StoredColumn* column) {
  columns.back()->position = column->position;
  columns[column->position] = columns.back();
  columns.pop_back();
}

History::History(uint32_t particles, Workers& workers)
    : particles_(particles), workers_(workers), generations_(1) {
  present()->width = particles;
}

template <class Work>
void History::inStretches(size_t count, const Work& work) {
  workers_.forEach((count + kStretch - 1) / kStretch, pace_, [&](size_t stretch) {
    work(stretch * kStretch, std::min(count, (stretch + 1) * kStretch));
  });
}

template <class Item>
void History::lookUp(const Item* table, const uint32_t* indices, size_t count, Item* found) {
  inStretches(count, [=](size_t begin, size_t end) {
    std::transform(indices + begin, indices + end, found + begin,
                   [=](uint32_t index) { return table[index]; });
  });
}

void History::add(StoredColumn* column) {
  column->home = present();
  enlist(column->home->columns, column);
}

void History::remove(StoredColumn* column) {
  delist(column->home->columns, column);
  if (column->home != present()) bytes_ -= column->home->width * sizeof(Word);
}

// Every generation on the way keeps its answer, so reading a whole path in any order is linear.
Runs History::runsOf(const StoredColumn& column) {
  const Place latest = std::prev(present());
  const auto startsOf = [&](Place place) {
    return (place == latest ? place->children : place->descendants).data();
  };
  Place known = column.home;
  while (known != latest && known->descendantsIn != now_) ++known;
  while (known != column.home) {
    const uint32_t* later = startsOf(known--);
    known->descendants.resize(known->width + 1);
    lookUp(later, known->children.data(), known->width + 1, known->descendants.data());
    known->descendantsIn = now_;
  }
  return {startsOf(known), known->width};
}

uint32_t* History::advance(BufferPool& pool) {
  while (generations_.begin() != present() && generations_.front().columns.empty())
    discard(generations_.begin());
  if (bytes_ > bytesAfterPruning_ + std::max(kSmallPast, kColumnsBetweenPrunings * sizeof(Word) * particles_))
    prune(mergeEmptyGenerations(earliestToPrune()), pool);
  bytesAfterPruning_ = std::min(bytesAfterPruning_, bytes_);

  Generation& ending = *present();
  ending.children.resize(padded(particles_) + 1);
  ending.children[particles_] = particles_;
  ending.descendantsIn = -1;
  ending.prunings = prunings_;
  if (spare_.empty()) spare_.emplace_back();
  generations_.splice(generations_.end(), spare_, spare_.begin());
  present()->width = particles_;
  bytes_ += bytesOf(ending);
  ++now_;
  return ending.children.data();
}

void History::restart() {
  while (generations_.begin() != present()) discard(generations_.begin());
  prunings_ = 0;
}

void History::discard(Place generation) {
  bytes_ -= bytesOf(*generation);
  if (generation->width == particles_) {
    spare_.splice(spare_.begin(), generations_, generation);
  } else {
    generations_.erase(generation);
  }
}

// A generation of age a has about N / a survivors, so it is worth visiting again after another a. Pruning
// number k reaches back in proportion to the lowest set bit of k, which makes the total work linear.
History::Place History::earliestToPrune() {
  ++prunings_;
  const uint64_t reach = 2 * (prunings_ & -prunings_);
  Place earliest = present();
  while (earliest != generations_.begin() && prunings_ - std::prev(earliest)->prunings <= reach) --earliest;
  return earliest;
}

// Gives the first generation that is left of those from `first` on.
History::Place History::mergeEmptyGenerations(Place first) {
  if (first != generations_.begin() && first->columns.empty()) --first;
  for (Place earlier = first; earlier != present();) {
    const Place later = std::next(earlier);
    if (later == present() || !later->columns.empty()) {
      earlier = later;
      continue;
    }
    uint32_t* children = earlier->children.data();
    lookUp(later->children.data(), children, earlier->width + 1, children);
    discard(later);
  }
  return first;
}

// From the latest generation to the earliest.
void History::prune(Place earliest, BufferPool& pool) {
  ranks_.resize(particles_ + 1);
  kept_.resize(particles_ + 1);
  for (Place place = present(); place != generations_.begin();) {
    const bool renumbered = place != present();
    Generation& generation = *--place;
    uint32_t* children = generation.children.data();
    if (renumbered) lookUp(ranks_.data(), children, generation.width + 1, children);
    if (std::next(place) == earliest) break;
    if (const uint32_t width = findKept(generation); width < generation.width)
      shrink(generation, width, pool);
  }
  bytesAfterPruning_ = bytes_;
}

// Lists the particles that have children in kept_, and gives their number. ranks_[i] is how many come before
// i.
uint32_t History::findKept(const Generation& generation) {
  const uint32_t* children = generation.children.data();
  const uint32_t width = generation.width;
  keptBefore_.assign(width / kStretch + 2, 0);
  inStretches(width, [&](size_t begin, size_t end) {
    keptBefore_[begin / kStretch + 1] = std::transform_reduce(
        children + begin, children + end, children + begin + 1, 0U, std::plus(), std::not_equal_to());
  });
  std::partial_sum(keptBefore_.begin(), keptBefore_.end(), keptBefore_.begin());
  inStretches(width, [&](size_t i, size_t end) {
    uint32_t count = keptBefore_[i / kStretch];
    for (const uint32_t last = keptBefore_[i / kStretch + 1]; count < last; ++i) {
      ranks_[i] = count;
      kept_[count] = i;
      count += children[i + 1] != children[i];
    }
    std::fill(&ranks_[i], &ranks_[end], count);
  });
  const uint32_t count = keptBefore_.back();
  ranks_[width] = count;
  kept_[count] = width;
  return count;
}

void History::shrink(Generation& generation, uint32_t width, BufferPool& pool) {
  Buffer<uint32_t> children(width + 1);
  lookUp(generation.children.data(), kept_.data(), children.size(), children.data());
  bytes_ -= bytesOf(generation);
  generation.children = std::move(children);
  generation.descendants = Buffer<uint32_t>();
  generation.width = width;
  bytes_ += bytesOf(generation);
  // Allocated here, since each thread's arena would keep what it had once needed.
  std::vector<Buffer<Word>> shrunk(generation.columns.size());
  for (Buffer<Word>& words : shrunk) words.resize(width);
  const auto shrinkColumn = [&](size_t index) {
    StoredColumn& column = *generation.columns[index];
    lookUp(column.stored(), kept_.data(), width, shrunk[index].data());
    column.pruned = std::move(shrunk[index]);
  };
  // Threads take whole columns if there are enough to go round, and otherwise stretches of each.
  if (generation.columns.size() >= size_t(workers_.threads())) {
    workers_.forEach(generation.columns.size(), columnPace_, shrinkColumn);
  } else {
    for (size_t index = 0; index < generation.columns.size(); ++index) shrinkColumn(index);
  }
  for (StoredColumn* column : generation.columns)
    if (column->data) pool.giveBack(std::exchange(column->data, nullptr));
}

}  // namespace shoal::rt
