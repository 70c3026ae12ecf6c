// Finds a leaf (support/schema.h) in its type, so as to name it as the user would.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/schema.h"

namespace shoal {

struct NamedLeaf {
  std::string name;                    // such as "rows" or ".site.height"
  const Schema::Type* type = nullptr;  // an optional, if the leaf is its flag
  std::vector<uint32_t> flags;         // the leaves that must all be true for it to be present

  bool isNumber() const { return type->kind <= Schema::Kind::Real; }
};

NamedLeaf leafOfType(const Schema& schema, Schema::TypeId type, uint32_t leaf);

// Nothing, unless this global holds a leaf of an input. Its flags are globals too.
std::optional<NamedLeaf> leafOfInputs(const Schema& schema, uint32_t global);

}  // namespace shoal
