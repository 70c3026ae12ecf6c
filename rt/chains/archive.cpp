#include "rt/chains/archive.h"

#include <algorithm>
#include <cmath>

namespace shoal::rt {
namespace {

constexpr size_t kStates = 64;
constexpr size_t kMostDraws = 2000;  // of a state; the later ones move only singly
constexpr size_t kLeastSpacing = 4;

}  // namespace

void Archive::offer(const Trace& trace) {
  if (offers_++ < nextKept_) return;
  nextKept_ = offers_ + std::max(kLeastSpacing, offers_ / kStates);
  Trace state;
  for (size_t i = 0; i < trace.size() && state.size() < kMostDraws; ++i) {
    if (!trace[i].continuous) continue;
    state.add(trace[i].address);
    state.addLeaf(*trace.firstLeafOf(i), false);
  }
  if (state.size() < 2) return;
  if (states_.size() < kStates) states_.emplace_back();
  states_[kept_++ % kStates] = std::move(state);
}

const Trace* Archive::shifted(const Trace& trace, double scale, Random& random) {
  const size_t first = random.below(states_.size());
  const Trace& one = states_[first];
  const Trace& other = states_[(first + 1 + random.below(states_.size() - 1)) % states_.size()];
  shifted_.clear();
  for (size_t i = 0, hint = 0; i < trace.size(); ++i) {
    const uint64_t address = trace[i].address;
    shifted_.add(address).logDensity = trace[i].logDensity;
    const size_t inOne = trace[i].continuous ? one.find(address, hint) : Trace::kAbsent;
    const size_t inOther = inOne == Trace::kAbsent ? inOne : other.find(address, inOne);
    if (inOther == Trace::kAbsent) {
      for (const Word leaf : trace.leavesOf(i)) shifted_.addLeaf(leaf, false);
      continue;
    }
    const double difference = one.firstLeafOf(inOne)->real - other.firstLeafOf(inOther)->real;
    const double value = trace.firstLeafOf(i)->real, moved = value + scale * difference;
    if (!isWalkable(value) || !isWalkable(moved) || !std::isfinite(trace[i].logDensity)) return nullptr;
    shifted_.addLeaf({.real = moved}, false);
    hint = inOne + 1;
  }
  return &shifted_;
}

bool makeSameDraws(const Trace& from, const Trace& to) {
  if (from.size() != to.size()) return false;
  for (size_t i = 0; i < from.size(); ++i)
    if (from[i].address != to[i].address || from[i].continuous != to[i].continuous) return false;
  return true;
}

}  // namespace shoal::rt
