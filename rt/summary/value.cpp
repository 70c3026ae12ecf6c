#include "rt/summary/value.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace shoal::rt {

Layouts::Layouts(const Schema& schema) : schema_(schema), orders_(schema.types.size()) {
  size_t widest = 0;
  for (Schema::TypeId id = 0; id < schema.types.size(); ++id) {
    const Schema::Type& type = schema.types[id];
    widest = std::max(widest, schema.leaves(id).size());
    if (type.kind == Schema::Kind::Array) orders_[id].push_back(storageOrder(schema.leaves(type.element)));
    for (const Schema::Case& each : type.cases)
      orders_[id].push_back(storageOrder(schema.leaves(each.fields)));
  }
  constexpr size_t kLeavesOfPassert = 4;
  identity_.resize(widest + 1 + kLeavesOfPassert * schema.passerts.size());  // a track has one leaf more
  std::iota(identity_.begin(), identity_.end(), 0);
}

void NumberText::change(Word number, bool isReal) {
  char* const end = text_ + kRoom;
  const char* stop =
      isReal ? std::to_chars(text_, end, number.real).ptr : std::to_chars(text_, end, number.integer).ptr;
  bits_ = number.integer;
  length_ = uint8_t(stop - text_);
}

std::vector<Cursor> Cursor::atStartOf(std::span<const Leaf> leaves) {
  std::vector<Cursor> cursors;
  cursors.reserve(leaves.size());
  for (const Leaf& leaf : leaves) cursors.push_back({&leaf, 0, atStartOf(leaf.elements)});
  return cursors;
}

}  // namespace shoal::rt
