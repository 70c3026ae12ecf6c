#include "support/leaves.h"

#include <algorithm>

namespace shoal {
namespace {

NamedLeaf find(const Schema& schema, std::string name, Schema::TypeId id, uint32_t first, uint32_t leaf) {
  NamedLeaf found{std::move(name), &schema.types[id]};
  while (true) {
    if (found.type->kind == Schema::Kind::Optional && leaf > first) {
      found.flags.push_back(first++);
      found.type = &schema.types[found.type->element];
      continue;
    }
    const std::vector<Schema::Field>& fields = found.type->fields;
    const auto field = std::ranges::find_if(fields, [&](const Schema::Field& each) {
      const uint32_t start = first + each.firstLeaf;
      return leaf >= start && leaf - start < schema.leaves(each.type).size();
    });
    if (field == fields.end()) return found;
    found.name += '.';
    found.name += field->name.empty() ? std::to_string(field - fields.begin()) : field->name;
    first += field->firstLeaf;
    found.type = &schema.types[field->type];
  }
}

}  // namespace

NamedLeaf leafOfType(const Schema& schema, Schema::TypeId type, uint32_t leaf) {
  return find(schema, {}, type, 0, leaf);
}

std::optional<NamedLeaf> leafOfInputs(const Schema& schema, uint32_t global) {
  const auto after = std::ranges::lower_bound(schema.inputs, global, {}, &Schema::Input::firstGlobal);
  if (after == schema.inputs.begin()) return std::nullopt;
  const Schema::Input& input = after[-1];
  if (global - input.firstGlobal > schema.leaves(input.type).size()) return std::nullopt;
  return find(schema, input.name, input.type, input.firstGlobal + 1, global);
}

}  // namespace shoal
