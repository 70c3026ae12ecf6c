#include "rt/population/columns.h"

#include <algorithm>

namespace shoal::rt {
namespace {

using Form = StoredColumn::Form;

constexpr int64_t kNever = -1;

template <class Visit>
void forEachObject(const Word* references, std::span<const uint32_t> slots, Visit visit) {
  constexpr size_t kAhead = 16;
  for (size_t i = 0; i < slots.size(); ++i) {
    __builtin_prefetch(references[slots[std::min(i + kAhead, slots.size() - 1)]].object, 1);
    visit(references[slots[i]].object, i);
  }
}

}  // namespace

Columns::Columns(Blocks blocks, Queue& queue, Workers& workers)
    : blocks_(blocks),
      queue_(queue),
      pool_(padded(blocks.particles())),
      history_(blocks.particles(), workers) {}

StoredColumn* Columns::make(Form form, bool holdsReferences, Word* data) {
  if (unused_.empty()) {
    StoredColumn& fresh = all_.emplace_back();
    fresh.kind = ObjectKind::Column;
    fresh.owner = this;
    fresh.dispose = [](ManagedColumn* column) { asColumn(column)->owner->dispose(asColumn(column)); };
    unused_.push_back(&fresh);
  }
  StoredColumn* column = unused_.back();
  unused_.pop_back();
  column->count = 1;
  column->data = data;
  column->generation = data ? generation() : kNever;
  column->form = form;
  column->holdsReferences = holdsReferences;
  column->lastRead = kNever;
  return column;
}

StoredColumn* Columns::splat(Word value, bool isReference) {
  StoredColumn* column = make(Form::Splat, isReference, nullptr);
  column->value = value;
  if (isReference) retain(value.object);
  return column;
}

StoredColumn* Columns::numbers() {
  StoredColumn* column = make(Form::Numbers, false, pool_.take());
  history_.add(column);
  return column;
}

StoredColumn* Columns::zeros(bool areReferences) {
  StoredColumn* column = make(Form::Eager, areReferences, pool_.take());
  enlist(eager_, column);
  queue_.push(Queue::Fill{column->data, {}});
  return column;
}

StoredColumn* Columns::clone(StoredColumn* references) {
  const Word* from = read(references);
  StoredColumn* column = make(Form::Eager, true, pool_.take());
  enlist(eager_, column);
  queue_.push(Queue::Clone{from, column->data});
  return column;
}

void Columns::dispose(StoredColumn* column) {
  if (column->form == Form::Numbers) {
    history_.remove(column);
  } else if (column->form == Form::Eager) {
    delist(eager_, column);
    if (column->holdsReferences) queue_.push(Queue::Release{column->data});
  } else if (column->holdsReferences) {
    Handle value(column->value.object);
    if (column->data) retiredValues_.push_back(std::move(value));
  }
  if (column->data) {
    pool_.giveBack(column->data);
  } else if (column->form == Form::Numbers) {
    retireStorage(column);
  }
  column->form = Form::Unused;
  unused_.push_back(column);
}

void Columns::retireStorage(StoredColumn* column) {
  if (column->data) {
    pool_.retire(column->data);
  } else {
    retiredWords_.push_back(std::move(column->pruned));
  }
}

void Columns::moveToPresent(StoredColumn* column, Word* data) {
  retireStorage(column);
  history_.remove(column);
  history_.add(column);
  column->data = data;
}

void Columns::prepare(StoredColumn* column) {
  if (column->generation == generation()) return;
  if (column->form == Form::Numbers) {
    Word* data = pool_.take();
    queue_.push(Queue::Gather{runsOf(*column), column->stored(), data});
    moveToPresent(column, data);
  } else if (!column->data) {
    column->data = pool_.take();
    queue_.push(Queue::Fill{column->data, column->value});
  }
  column->generation = generation();
}

Word* Columns::read(StoredColumn* column) {
  // A pruned column is expanded for good only when a second generation reads it. So a pass over a whole path
  // leaves the path small, and a column that every step reads is one gather away.
  if (column->form == Form::Numbers && !column->data &&
      (column->lastRead == kNever || column->lastRead == generation())) {
    column->lastRead = generation();
    Word* data = temporaries_.emplace_back(pool_.take());
    queue_.push(Queue::Gather{runsOf(*column), column->stored(), data});
    return data;
  }
  prepare(column);
  return column->data;
}

void Columns::endReading() {
  for (Word* data : temporaries_) pool_.giveBack(data);
  temporaries_.clear();
}

const Word* Columns::refresh(StoredColumn* column) {
  if (__atomic_load_n(&column->generation, __ATOMIC_ACQUIRE) == generation()) return column->data;
  const std::lock_guard lock(refreshing_);
  if (column->generation == generation()) return column->data;
  if (column->form == Form::Numbers) {
    Word* data = pool_.takeIdle();
    const Runs runs = runsOf(*column);
    for (size_t block = 0; block < blocks_.count(); ++block)
      Ancestors(blocks_[block]).gather(runs, column->stored(), data);
    moveToPresent(column, data);
  } else if (!column->data) {
    column->data = pool_.takeIdle();
    std::fill_n(column->data, padded(blocks_.particles()), column->value);
  }
  __atomic_store_n(&column->generation, generation(), __ATOMIC_RELEASE);
  return column->data;
}

Word* Columns::open(StoredColumn*& column, bool areReferences) {
  const std::lock_guard lock(refreshing_);
  if (!column) {
    column = make(Form::Eager, areReferences, pool_.takeIdle());
    enlist(eager_, column);
    std::fill_n(column->data, padded(blocks_.particles()), Word{});
  }
  return column->data;
}

// This cannot wait for a column to be read, since a count of one would hide a particle's siblings.
void Columns::countOffspring(Block parents, const uint32_t* firstChild, uint32_t end) const {
  if (std::ranges::none_of(eager_, &StoredColumn::holdsReferences)) return;
  // Sorting the parents first leaves the loops that visit objects without a branch to mispredict.
  uint32_t childless[kLargestBlock], fertile[kLargestBlock], extra[kLargestBlock];
  size_t childlessCount = 0, fertileCount = 0;
  for (uint32_t i = parents.begin; i < parents.end; ++i) {
    const uint32_t offspring = (i + 1 < parents.end ? firstChild[i + 1] : end) - firstChild[i];
    childless[childlessCount] = fertile[fertileCount] = i;
    extra[fertileCount] = offspring - 1;
    childlessCount += offspring == 0;
    fertileCount += offspring > 1;
  }
  for (const StoredColumn* column : eager_) {
    if (!column->holdsReferences) continue;
    forEachObject(column->data, {fertile, fertileCount}, [&](Object* object, size_t index) {
      if (object && countOf(object) == 1) {
        object->count += extra[index];  // no other thread can reach it
      } else {
        retain(object, extra[index]);
      }
    });
    forEachObject(column->data, {childless, childlessCount}, [](Object* object, size_t) { release(object); });
  }
}

void Columns::permute(Runs runs) {
  for (StoredColumn* column : eager_) {
    Word* data = pool_.take();
    queue_.push(Queue::Gather{runs, column->data, data});
    pool_.retire(std::exchange(column->data, data));
    column->generation = generation();
  }
}

void Columns::settle() {
  pool_.settle();
  retiredWords_.clear();
  retiredValues_.clear();
}

void Columns::reclaimAll() {
  for (StoredColumn& column : all_)
    if (column.form != Form::Unused) dispose(&column);
}

}  // namespace shoal::rt
