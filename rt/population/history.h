// The generations that numeric columns were written in. Resampling moves no such column: each stays with its
// generation, which knows its children in the next. From time to time, particles without living descendants
// are pruned, which keeps a stored path near T + N log N words (Jacob, Murray and Rubenthaler 2015).
#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/heap/memory.h"
#include "rt/population/ancestors.h"
#include "rt/population/buffer_pool.h"
#include "rt/population/workers.h"

namespace shoal::rt {

class Columns;
struct StoredColumn;

struct Generation {
  std::vector<StoredColumn*> columns;
  uint32_t width = 0;            // how many of its particles are kept
  Buffer<uint32_t> children;     // their runs among those kept of the next generation
  Buffer<uint32_t> descendants;  // their runs in the generation `descendantsIn`
  int64_t descendantsIn = -1;
  uint64_t prunings = 0;  // how many there had been when it ended
};

struct StoredColumn : ManagedColumn {
  enum class Form : uint8_t {
    Unused,
    Splat,    // `value` for every particle; it has `data` only once a kernel has read it
    Numbers,  // in the history
    Eager,    // permuted at every resampling
  };

  Columns* owner = nullptr;
  Form form = Form::Unused;
  bool holdsReferences = false;
  Word value{};
  size_t position = 0;  // in its generation's list, or in that of eager columns
  std::list<Generation>::iterator home;
  Buffer<Word> pruned;  // takes the place of `data`
  int64_t lastRead = -1;

  const Word* stored() const { return data ? data : pruned.data(); }
};

void enlist(std::vector<StoredColumn*>& columns, StoredColumn* column);
void delist(std::vector<StoredColumn*>& columns, StoredColumn* column);

class History {
 public:
  History(uint32_t particles, Workers& workers);

  int64_t now() const { return now_; }

  void add(StoredColumn* column);  // to the present generation
  void remove(StoredColumn* column);

  // From the stored words of a column of the past to the present particles. Valid until the next `advance`.
  Runs runsOf(const StoredColumn& column);

  // Ends the present generation; the caller fills in its children. No queued step may use the history.
  uint32_t* advance(BufferPool& pool);

  // Forgets the past, in which no column remains.
  void restart();

 private:
  using Place = std::list<Generation>::iterator;

  Place present() { return std::prev(generations_.end()); }
  void discard(Place generation);
  Place earliestToPrune();
  Place mergeEmptyGenerations(Place first);
  void prune(Place earliest, BufferPool& pool);
  uint32_t findKept(const Generation& generation);
  void shrink(Generation& generation, uint32_t width, BufferPool& pool);
  // Calls `work(begin, end)` on each stretch of the indices below `count`, on any thread.
  template <class Work>
  void inStretches(size_t count, const Work& work);
  template <class Item>
  void lookUp(const Item* table, const uint32_t* indices, size_t count,
              Item* found);  // `found` may be `indices`

  uint32_t particles_;
  Workers& workers_;
  int64_t now_ = 0;
  std::list<Generation> generations_, spare_;
  size_t bytes_ = 0;  // of the past
  size_t bytesAfterPruning_ = 0;
  uint64_t prunings_ = 0;
  Buffer<uint32_t> ranks_, kept_, keptBefore_;  // used in pruning
  Workers::Pace pace_, columnPace_;
};

}  // namespace shoal::rt
