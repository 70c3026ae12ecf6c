// Changing a value's shape, among uniform, varying and columns.
#include "rt/population/shapes.h"

#include "rt/population/population.h"

namespace shoal::rt {

Word wordAt(Object* column, int64_t slot) {
  StoredColumn* stored = asColumn(column);
  return stored->form == StoredColumn::Form::Splat ? stored->value : stored->owner->refresh(stored)[slot];
}

Array* arrayAt(const Array* columns, int64_t slot) {
  if (!columns) return nullptr;
  Array* plain = shoal_array_new(lengthOf(columns), columns->words, columns->references, ObjectKind::Array);
  Word* to = inlineWords(plain);
  for (; plain->used < lengthOf(columns); ++plain->used) {
    const Word* from = elementOf(columns, plain->used);
    for (uint32_t i = 0; i < columns->words; ++i)
      *to++ = i < columns->references ? Word{.object = arrayAt(asArray(from[i].object), slot)}
                                      : wordAt(from[i].object, slot);
  }
  return plain;
}

Column* shoal_column_splat(Lane* host, Word value, bool isReference) {
  return host->population->columns().splat(value, isReference);
}

Array* shoal_columns_from_uniform(Lane* host, const Array* array) {
  if (!array) return nullptr;
  Array* columns = shoal_array_new(lengthOf(array), array->words, array->references, ObjectKind::ColumnArray);
  Word* to = inlineWords(columns);
  StoredColumn* last = nullptr;  // a run of equal numbers shares it
  for (; columns->used < lengthOf(array); ++columns->used) {
    const Word* from = elementOf(array, columns->used);
    for (uint32_t i = 0; i < array->words; ++i, ++to) {
      if (i < array->references) {
        to->object = shoal_columns_from_uniform(host, asArray(from[i].object));
      } else if (last && last->value.integer == from[i].integer) {
        retain(to->object = last);
      } else {
        to->object = last = host->population->columns().splat(from[i], false);
      }
    }
  }
  return columns;
}

const Word* shoal_column_refresh(Lane* /*lane*/, Column* column) {
  return asColumn(column)->owner->refresh(asColumn(column));
}

Array* shoal_columns_to_varying(Lane* lane, const Array* array) { return arrayAt(array, lane->slot); }

}  // namespace shoal::rt
