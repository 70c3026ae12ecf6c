#include "rt/chains/trace.h"

#include <bit>

#include "rt/heap/memory.h"

namespace shoal::rt {

void Trace::clear() {
  draws_.clear();
  leaves_.clear();
  references_.clear();
  table_.clear();
  indexed_ = 0;
}

void Trace::grow() {
  constexpr size_t kBytesOfDraw = 256;  // generously: a chain holds two traces, and they grow by doubling
  if (size() * kBytesOfDraw > memoryLimit()) raiseOutOfMemory();
  draws_.reserve(2 * size() + 16);
}

size_t Trace::search(uint64_t address) const {
  const auto placeOf = [&](uint64_t wanted) -> uint32_t& {
    for (uint64_t at = mix(wanted);; ++at) {
      uint32_t& place = table_[at & (table_.size() - 1)];
      if (place == 0 || draws_[place - 1].address == wanted) return place;
    }
  };
  if (table_.size() <= 2 * size()) {
    table_.assign(std::bit_ceil(2 * size() + 1), 0);
    indexed_ = 0;
  }
  for (; indexed_ < size(); ++indexed_) placeOf(draws_[indexed_].address) = uint32_t(indexed_ + 1);
  const uint32_t place = placeOf(address);
  return place == 0 ? kAbsent : place - 1;
}

}  // namespace shoal::rt
