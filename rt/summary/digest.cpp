#include "rt/summary/digest.h"

#include <bit>
#include <cmath>

namespace shoal::rt {
namespace {

bool isShared(const Object* object) { return object != nullptr && countOf(object) != 1; }

}  // namespace

std::optional<uint64_t> Digester::digest(Schema::TypeId type, Word leaf) {
  open_.assign(1, 0);
  foundNaN_ = false;
  walk(layouts_, type, {layouts_.inLeafOrder(), &leaf}, *this, stack_);
  return foundNaN_ ? std::nullopt : std::optional(open_.front());
}

void Digester::scalar(Schema::Kind kind, const Value& value) {
  const Word word = value.word();
  if (kind == Schema::Kind::String) {
    if (!recall(word.object)) remember(word.object, std::hash<std::string_view>()(value.string()));
  } else if (kind == Schema::Kind::Real) {
    foundNaN_ = foundNaN_ || std::isnan(word.real);
    add(mix(std::bit_cast<uint64_t>(word.real + 0.0) + kMixFirst));  // -0 equals 0
  } else {
    add(mix(uint64_t(word.integer) + kMixFirst));  // mixed, to differ from `none`
  }
}

bool Digester::enter(const Compound& compound) {
  if (recall(compound.object)) return false;
  open_.push_back(compound.chosen != nullptr ? compound.chosen - layouts_.type(compound.type).cases.data()
                                             : 0);
  return true;
}

void Digester::leave(const Compound& compound) {
  const uint64_t whole = open_.back();
  open_.pop_back();
  remember(compound.object, whole);
}

bool Digester::recall(const Object* object) {
  const auto found = isShared(object) ? shared_.find(object) : shared_.end();
  if (found == shared_.end()) return false;
  add(found->second);
  return true;
}

void Digester::remember(const Object* object, uint64_t digest) {
  if (isShared(object)) shared_.emplace(object, digest);
  add(digest);
}

}  // namespace shoal::rt
