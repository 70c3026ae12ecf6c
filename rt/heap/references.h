// The references that an object holds itself.
#pragma once

#include "rt/heap/heap.h"

namespace shoal::rt {

// `visit` gets each as an `Object*&`, which may be null.
template <class Visit>
void forEachReference(Object* object, Visit visit) {
  const uint32_t references = referenceWords(object);
  if (object->kind == ObjectKind::Sum || object->kind == ObjectKind::Node) {
    for (uint32_t i = 0; i < references; ++i) visit(fieldsOf(object)[i].object);
  } else if (object->kind == ObjectKind::Array || object->kind == ObjectKind::ColumnArray) {
    auto* array = static_cast<Array*>(object);
    visit(array->rest);
    if (references == 0) return;
    Word* element = inlineWords(array);
    for (uint32_t left = array->used; left > 0; --left, element += array->words)
      for (uint32_t i = 0; i < references; ++i) visit(element[i].object);
  }
}

}  // namespace shoal::rt
