#include "rt/population/lineages.h"

#include <algorithm>
#include <bit>

namespace shoal::rt {
namespace {

constexpr size_t kFirstRoom = 256;
constexpr uint32_t kSmallLog = 1 << 18;  // which keeps the draws of extinct particles too

}  // namespace

Lineages::Lineages(uint32_t particles)
    : particles_(particles), log_(kFirstRoom), heads_(padded(particles)), spareHeads_(heads_.size()) {}

void Lineages::clear() {
  if (std::exchange(holdsReferences_, false))
    for (const Choice& choice : std::span(log_).subspan(1, size_ - 1))
      if (choice.kind == Choice::Kind::Reference) release(choice.value.object);
  size_ = 1;
  sizeAfterDropping_ = 0;
}

void Lineages::start(const Path* retained, uint32_t slot) {
  clear();
  std::ranges::fill(heads_, Word{});
  retained_ = retained;
  retainedSlot_ = retained ? slot : kNoSlot;
  followed_ = 0;
}

void Lineages::logGang(int64_t firstSlot, uint64_t lanes, const uint64_t* addresses, size_t stride,
                       Word* drawn) {
  if (const auto lane = uint64_t(retainedSlot_ - firstSlot); lane < kMaxWidth && (lanes >> lane & 1) != 0)
    drawn[lane] = follow(addresses[lane * stride], drawn[lane], Choice::Kind::Number);
  if (log_.size() - size_ < kMaxWidth) grow();
  Choice* log = log_.data();
  Word* heads = &heads_[firstSlot];
  uint32_t size = size_;
  for (; lanes != 0; lanes &= lanes - 1, ++size) {
    const int lane = std::countr_zero(lanes);
    log[size] = {addresses[lane * stride], drawn[lane], uint32_t(heads[lane].integer), Choice::Kind::Number};
    heads[lane].integer = size;
  }
  size_ = size;
}

// The same draws lead to the same addresses, unless vector and scalar code round a threshold differently.
Word Lineages::follow(uint64_t address, Word drawn, Choice::Kind kind) {
  const std::span<const Choice> rest = remaining();
  if (rest.empty() || rest[0].address != address || rest[0].kind != kind) {
    retainedSlot_ = kNoSlot;
    return drawn;
  }
  ++followed_;
  return rest[0].value;
}

void Lineages::grow() {
  if (log_.size() > UINT32_MAX / 2) raiseOutOfMemory();
  log_.resize(2 * log_.size());
}

// An entry comes after the one before it in its lineage, so one pass marks and another moves.
void Lineages::dropExtinct() {
  Buffer<uint32_t> places(size_);
  std::ranges::fill(places, 0);
  for (const Word& head : std::span(heads_).first(particles_)) places[head.integer] = 1;
  for (uint32_t i = size_ - 1; i > 0; --i) places[log_[i].previous] |= places[i];
  places[0] = 0;
  uint32_t kept = 1;
  for (uint32_t i = 1; i < size_; ++i) {
    if (places[i] != 0) {
      log_[kept] = log_[i];
      log_[kept].previous = places[log_[i].previous];
      places[i] = kept++;
    } else if (log_[i].kind == Choice::Kind::Reference) {
      release(log_[i].value.object);
    }
  }
  for (Word& head : std::span(heads_).first(particles_)) head.integer = places[head.integer];
  size_ = sizeAfterDropping_ = kept;
}

void Lineages::resample(Runs runs, Queue& queue) {
  if (size_ / 2 > sizeAfterDropping_ + kSmallLog / 2) dropExtinct();
  queue.push(Queue::Gather{runs, heads_.data(), spareHeads_.data()});
  heads_.swap(spareHeads_);
}

void Lineages::trace(uint32_t slot, Buffer<Choice>& choices) const {
  choices.clear();
  for (auto at = uint32_t(heads_[slot].integer); at != 0; at = log_[at].previous)
    choices.emplace_back() = log_[at];
  std::ranges::reverse(choices);
}

void Lineages::trace(uint32_t slot, Path& path) const {
  trace(slot, path.choices);
  path.references.clear();
  for (const Choice& choice : path.choices)
    if (choice.kind == Choice::Kind::Reference) path.references.push_back(Handle::share(choice.value.object));
}

}  // namespace shoal::rt
