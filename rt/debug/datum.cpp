#include "rt/debug/datum.h"

#include <algorithm>
#include <cmath>

#include "rt/summary/value_text.h"
#include "support/format.h"
#include "support/leaves.h"

namespace shoal::rt {

std::string Inputs::describe(const Datum& datum) const {
  std::optional<NamedLeaf> leaf = datum.global < 0 ? std::nullopt : leafOfInputs(schema_, datum.global);
  if (!leaf) return datum.steps[0].index < 0 ? "" : format("element {}", datum.steps[0].index);

  const Layouts layouts(schema_);
  std::string name = leaf->name;
  Value value{layouts.inLeafOrder(), globals_ + datum.global};
  const auto idOf = [&](const NamedLeaf& named) { return Schema::TypeId(named.type - schema_.types.data()); };
  for (const Datum::Step& step : datum.steps) {
    if (step.index < 0 || leaf->type->kind != Schema::Kind::Array || size_t(step.index) >= value.length())
      break;
    value = value.element(step.index, layouts.ofElement(idOf(*leaf))).from(step.leaf);
    leaf = leafOfType(schema_, leaf->type->element, step.leaf);
    name += format("[{}]{}", step.index, leaf->name);
  }
  constexpr size_t kLongestText = 60;
  std::string text;
  const bool shown = appendValue(text, layouts, idOf(*leaf), value, Notation::Source, kLongestText);
  return shown ? format("`{}` = {}", name, text) : format("`{}`", name);
}

std::string Inputs::nameOf(Checks::Column column) const {
  const NamedLeaf array = leafOfInputs(schema_, column.global).value();
  const std::string field = leafOfType(schema_, array.type->element, column.leaf).name;
  return array.name + (field.empty() ? "" : "[]") + field;
}

std::vector<double> Inputs::numbersIn(Checks::Column column) const {
  const Schema::TypeId element = leafOfInputs(schema_, column.global).value().type->element;
  const NamedLeaf leaf = leafOfType(schema_, element, column.leaf);
  const std::vector<uint32_t> order = storageOrder(schema_.leaves(element));
  const Array* array = asArray(globals_[column.global].object);
  std::vector<double> numbers(array ? lengthOf(array) : 0, NAN);
  for (size_t row = 0; row < numbers.size(); ++row) {
    const Word* words = elementOf(array, int64_t(row));
    if (std::ranges::any_of(leaf.flags, [&](uint32_t flag) { return words[order[flag]].integer == 0; }))
      continue;
    const Word word = words[order[column.leaf]];
    numbers[row] = leaf.type->kind == Schema::Kind::Real ? word.real : double(word.integer);
  }
  return numbers;
}

}  // namespace shoal::rt
