#include "rt/population/history.h"

#include <algorithm>

namespace shoal::rt {
namespace {

// A past smaller than this is left alone, so small populations never prune and never allocate.
constexpr size_t kSmallPast = size_t{4} << 20;
constexpr size_t kColumnsBetweenPrunings = 8;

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

History::History(uint32_t particles) : particles_(particles), generations_(1) {
  present()->width = particles;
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
    for (uint32_t i = 0; i <= known->width; ++i) known->descendants[i] = later[known->children[i]];
    known->descendantsIn = now_;
  }
  return {startsOf(known), known->width};
}

uint32_t* History::advance(BufferPool& pool, Workers& workers) {
  while (generations_.begin() != present() && generations_.front().columns.empty())
    discard(generations_.begin());
  if (bytes_ > bytesAfterPruning_ + std::max(kSmallPast, kColumnsBetweenPrunings * sizeof(Word) * particles_))
    prune(mergeEmptyGenerations(earliestToPrune()), pool, workers);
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
    for (uint32_t i = 0; i <= earlier->width; ++i)
      earlier->children[i] = later->children[earlier->children[i]];
    discard(later);
  }
  return first;
}

// From the latest generation to the earliest. ranks_[i] is how many of the later one's first i were kept.
void History::prune(Place earliest, BufferPool& pool, Workers& workers) {
  ranks_.resize(particles_ + 1);
  kept_.resize(particles_ + 1);
  for (Place place = present(); place != generations_.begin();) {
    const bool renumbered = place != present();
    Generation& generation = *--place;
    uint32_t* children = generation.children.data();
    const uint32_t width = generation.width;
    if (renumbered)
      for (uint32_t i = 0; i <= width; ++i) children[i] = ranks_[children[i]];
    if (std::next(place) == earliest) break;
    uint32_t count = 0;
    for (uint32_t i = 0; i < width; ++i) {
      ranks_[i] = count;
      kept_[count] = i;
      count += children[i + 1] != children[i];
    }
    ranks_[width] = count;
    kept_[count] = width;
    if (count == width) continue;

    Buffer<uint32_t> keptChildren(count + 1);
    for (uint32_t i = 0; i <= count; ++i) keptChildren[i] = children[kept_[i]];
    bytes_ -= bytesOf(generation);
    generation.children = std::move(keptChildren);
    generation.descendants = Buffer<uint32_t>();
    generation.width = count;
    bytes_ += bytesOf(generation);
    pruneColumns(generation, pool, workers);
  }
  bytesAfterPruning_ = bytes_;
}

void History::pruneColumns(Generation& generation, BufferPool& pool, Workers& workers) {
  workers.forEach(generation.columns.size(), pace_, [&](size_t index) {
    StoredColumn& column = *generation.columns[index];
    Buffer<Word> words(generation.width);
    const Word* from = column.stored();
    const uint32_t* kept = kept_.data();
    for (Word& word : words) word = from[*kept++];
    column.pruned = std::move(words);
  });
  for (StoredColumn* column : generation.columns)
    if (column->data) pool.giveBack(std::exchange(column->data, nullptr));
}

}  // namespace shoal::rt
