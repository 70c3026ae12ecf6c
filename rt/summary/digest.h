// Names a string or a tree by 64 bits, so that equal values can be counted without comparing them.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "rt/summary/value.h"

namespace shoal::rt {

// Each shared object is read once, so it must stay alive and unchanged while this does.
class Digester {
 public:
  explicit Digester(const Layouts& layouts) : layouts_(layouts) {}

  // Of a value that is one leaf. It depends on no address. Empty if the value holds a NaN.
  std::optional<uint64_t> digest(Schema::TypeId type, Word leaf);

  // For `walk`.
  void scalar(Schema::Kind kind, const Value& value);
  void nothing() { add(1); }
  bool enter(const Compound& compound);
  bool child(const Compound& /*parent*/) const { return !foundNaN_; }
  void leave(const Compound& compound);

 private:
  void add(uint64_t part) { open_.back() = mix(open_.back() + kSlotStride) ^ mix(part + kDrawStride); }
  bool recall(const Object* object);
  void remember(const Object* object, uint64_t digest);

  const Layouts& layouts_;
  std::unordered_map<const Object*, uint64_t> shared_;
  std::vector<uint64_t> open_;  // the digest so far of each compound that the walk is inside
  std::vector<Compound> stack_;
  bool foundNaN_ = false;
};

}  // namespace shoal::rt
