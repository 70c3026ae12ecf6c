// Queueing a kernel: bringing its inputs into the present generation, and making its outputs.
#include "rt/population/population.h"

namespace shoal::rt {
namespace {

// A vector or a small matrix of columns is gathered ahead of a kernel that borrows it, block by block. The
// columns of a longer array, such as a path, wait until the kernel asks for them.
constexpr int kColumnsPreparedAhead = 64;

// Each frame of a host recursion works on every particle and may hold columns, so an endless one would take
// minutes, or all the memory, to fill the stack. It is stopped at the first of these limits that it passes.
struct RecursionLimit {
  size_t stackBytes;
  size_t columnBytes;
};
constexpr RecursionLimit kRecursionLimits[] = {
    {size_t{64} << 10, size_t{4} << 30}, {size_t{1} << 20, size_t{1} << 30}, {size_t{8} << 20, 0}};

}  // namespace

void Population::limitHostRecursion() {
  const auto* frame = static_cast<const char*>(__builtin_frame_address(0));
  for (const RecursionLimit& limit : kRecursionLimits) {
    if (size_t(hostFrame_ - frame) < limit.stackBytes) return;
    // Compiled code finds this at its next recursive call, and knows the place.
    if (columns_.bytesInUse() >= limit.columnBytes || memoryInUse() > memoryLimit() / 4 * 3)
      host_.stackLimit = std::max(host_.stackLimit, frame);
  }
}

void Population::prepareColumnsIn(Object* reference, int& budget) {
  if (!reference) return;
  if (reference->kind == ObjectKind::Column) return columns_.prepare(asColumn(reference));
  if (reference->kind != ObjectKind::ColumnArray) return;
  const Array* array = asArray(reference);
  const int64_t words = lengthOf(array) * array->words;
  if (array->start != 0 || words > budget) return;
  budget -= int(words);
  for (const Word& word : std::span(inlineWords(array), words)) prepareColumnsIn(word.object, budget);
}

Word Population::inputFor(Argument kind, Word input) {
  if (kind == Argument::Scalar) return input;
  if (kind == Argument::Reference) {
    int budget = kColumnsPreparedAhead;
    prepareColumnsIn(input.object, budget);
    return input;
  }
  StoredColumn* column = asColumn(input.object);
  if (kind == Argument::OwnedObjects) {
    consumed_.emplace_back(column);
    if (countOf(column) > 1 || column->form == StoredColumn::Form::Splat)
      consumed_.emplace_back(column = columns_.clone(column));
  }
  return {.words = columns_.read(column)};
}

void Population::launch(const Kernel& kernel, Word* words) {
  const bool prints = kernel.flags & Kernel::kPrints;
  if (prints && launches_ > 0 && survives() && !weightsAreReset_)
    while (weights_->logs()[firstLiving_] == kDead) ++firstLiving_;
  if (launches_ == 0) createParticles();
  limitHostRecursion();

  // The host is free to change or release a mortal object as soon as this returns.
  bool borrowsMortal = false;
  arguments_.assign(1, {.integer = int64_t(subkey(plan_->origin.key, ++launches_))});
  for (uint32_t i = 0; i < kernel.inputs; ++i) {
    arguments_.push_back(inputFor(kernel.kinds[i], words[i]));
    borrowsMortal |=
        kernel.kinds[i] == Argument::Reference && words[i].object && countOf(words[i].object) != kImmortal;
  }
  for (uint32_t i = kernel.inputs; i < kernel.inputs + kernel.outputs; ++i) {
    StoredColumn* column = kernel.kinds[i] == Argument::Numbers ? columns_.numbers() : columns_.zeros(true);
    words[i].object = column;
    arguments_.push_back({.words = column->data});
  }
  if (host_.logWeight != kDead) queue_.pushLaunch(&kernel, arguments_, launches_, host_.site);
  columns_.endReading();
  consumed_.clear();

  if (kernel.flags & Kernel::kWeighs) {
    weighing_ = true;
    harshness_.launch();
    sumsAreCurrent_ = false;
  }
  if (kernel.flags & Kernel::kCallsForCheckpoint) checkpointIsDue_ = true;
  if (borrowsMortal || prints || queue_.full())
    flush(checkpointIsDue_ && plan_->resamples ? Sums::Needed : Sums::NotNeeded);
}

}  // namespace shoal::rt
