// A population's columns, from their making to their release. Work on their words goes into the queue.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "rt/population/buffer_pool.h"
#include "rt/population/history.h"
#include "rt/population/queue.h"

namespace shoal::rt {

inline StoredColumn* asColumn(Object* object) { return static_cast<StoredColumn*>(object); }

class Columns {
 public:
  Columns(Blocks blocks, Queue& queue, Workers& workers);

  int64_t generation() const { return history_.now(); }
  size_t bytesInUse() const { return pool_.bytesInUse(); }

  // Each has a count of 1.
  StoredColumn* splat(Word value, bool isReference);  // borrows the value
  StoredColumn* numbers();                            // not initialised
  StoredColumn* zeros(bool areReferences);            // one whose `data` is always in the present generation
  StoredColumn* clone(StoredColumn* references);

  // The column's data in the present generation, for the next step in the queue. `endReading` follows it.
  Word* read(StoredColumn* column);
  void endReading();
  // The same, for a running kernel on any thread; or ahead of a kernel that may ask for it.
  const Word* refresh(StoredColumn* column);
  void prepare(StoredColumn* column);
  // For a running kernel on any thread: the data of a column of zeros, which is made if `column` is null.
  Word* open(StoredColumn*& column, bool areReferences);

  Runs runsOf(const StoredColumn& column) { return history_.runsOf(column); }

  // Resampling, with an empty queue. The caller fills in the runs, has `countOffspring` adjust the counts of
  // references for each block of parents, and then calls `permute`.
  uint32_t* advance() { return history_.advance(pool_); }
  void countOffspring(Block parents, const uint32_t* firstChild, uint32_t end) const;
  void permute(Runs runs);

  void settle();  // the queue has run

  // Takes back the columns that are left at the end of a sweep: variables, and those of unwound frames.
  void reclaimAll();
  void restart() { history_.restart(); }

 private:
  StoredColumn* make(StoredColumn::Form form, bool holdsReferences, Word* data);
  void dispose(StoredColumn* column);
  void retireStorage(StoredColumn* column);
  void moveToPresent(StoredColumn* column, Word* data);

  Blocks blocks_;
  Queue& queue_;
  BufferPool pool_;
  History history_;
  std::deque<StoredColumn, CountedAllocator<StoredColumn>> all_;
  std::vector<StoredColumn*> unused_, eager_;
  std::vector<Word*> temporaries_;
  // What queued steps still read.
  std::vector<Buffer<Word>> retiredWords_;
  std::vector<Handle> retiredValues_;
  std::mutex refreshing_;
};

}  // namespace shoal::rt
