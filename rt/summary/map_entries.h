// Reads the library's Map (rt/library/builtins/map.ppl), which a schema describes as the sum that it is.
#pragma once

#include <vector>

#include "rt/summary/value.h"

namespace shoal::rt {

class MapReader {
 public:
  MapReader(const Layouts& layouts, Schema::TypeId map);

  // A key or a value has its leaves in the words of its entry, in this order.
  struct Part {
    Schema::TypeId type;
    const uint32_t* order;
  };
  Part key() const { return part(1); }
  Part value() const { return part(2); }

  std::vector<const Word*> entries(const Object* map) const;
  // Sorts entries by their keys: numbers by value, strings by their bytes, and compounds part by part. Equal
  // keys keep their order. Returns the places of the entries, in groups of one key.
  std::vector<std::vector<size_t>> groupByKey(const std::vector<const Word*>& entries) const;

 private:
  Part part(size_t field) const;

  const Layouts& layouts_;
  Schema::TypeId map_;
};

}  // namespace shoal::rt
