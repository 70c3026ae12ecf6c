#include "rt/summary/map_entries.h"

#include <map>
#include <variant>

namespace shoal::rt {
namespace {

constexpr size_t kEntryCase = 1;

// A key as a list of scalars that compares as the key does.
struct Spelling {
  enum class Mark : uint8_t { End, Nothing, Start };

  void scalar(Schema::Kind kind, const Value& value) {
    if (kind == Schema::Kind::String) {
      parts.emplace_back(value.string());
    } else if (kind == Schema::Kind::Real) {
      parts.emplace_back(value.word().real);
    } else {
      parts.emplace_back(value.word().integer);
    }
  }
  void nothing() { parts.emplace_back(Mark::Nothing); }
  bool enter(const Compound& compound) {
    parts.emplace_back(Mark::Start);
    if (compound.chosen)
      parts.emplace_back(int64_t(compound.chosen - layouts.type(compound.type).cases.data()));
    return true;
  }
  static bool child(const Compound& /*parent*/) { return true; }
  void leave(const Compound& /*compound*/) { parts.emplace_back(Mark::End); }

  const Layouts& layouts;
  std::vector<std::variant<Mark, int64_t, double, std::string_view>> parts;
};

}  // namespace

MapReader::MapReader(const Layouts& layouts, Schema::TypeId map) : layouts_(layouts), map_(map) {}

MapReader::Part MapReader::part(size_t field) const {
  const Schema::Field& described = layouts_.type(map_).cases[kEntryCase].fields[field];
  return {described.type, layouts_.ofCase(map_, kEntryCase).data() + described.firstLeaf};
}

std::vector<const Word*> MapReader::entries(const Object* map) const {
  std::vector<const Word*> found;
  for (std::vector open{map}; !open.empty();) {
    const Object* node = open.back();
    open.pop_back();
    const size_t tag = tagOf(node);
    if (tag == kEntryCase) found.push_back(fieldsOf(node));
    for (const Schema::Field& field : layouts_.type(map_).cases[tag].fields) {
      if (field.type == map_)
        open.push_back(fieldsOf(node)[layouts_.ofCase(map_, tag)[field.firstLeaf]].object);
    }
  }
  return found;
}

std::vector<std::vector<size_t>> MapReader::groupByKey(const std::vector<const Word*>& entries) const {
  std::map<decltype(Spelling::parts), std::vector<size_t>> groups;
  Spelling spelling{layouts_};
  std::vector<Compound> stack;
  for (size_t place = 0; place < entries.size(); ++place) {
    spelling.parts.clear();
    walk(layouts_, key().type, {key().order, entries[place]}, spelling, stack);
    groups[spelling.parts].push_back(place);
  }
  std::vector<std::vector<size_t>> sorted;
  sorted.reserve(groups.size());
  for (auto& group : groups) sorted.push_back(std::move(group.second));
  return sorted;
}

}  // namespace shoal::rt
