#include "support/schema.h"

#include <algorithm>

namespace shoal {

std::vector<bool> Schema::leaves(TypeId type) const {
  const Type& described = types[type];
  switch (described.kind) {
    case Kind::Bool:
    case Kind::Int:
    case Kind::Real:
    case Kind::Enum: return {false};
    case Kind::Tuple:
    case Kind::Record: return leaves(described.fields);
    case Kind::Optional: {
      std::vector<bool> content = leaves(described.element);
      content.insert(content.begin(), false);
      return content;
    }
    default: return {true};
  }
}

std::vector<bool> Schema::leaves(const std::vector<Field>& fields) const {
  std::vector<bool> all;
  for (const Field& field : fields) {
    const std::vector<bool> own = leaves(field.type);
    all.resize(std::max(all.size(), field.firstLeaf + own.size()));
    std::copy(own.begin(), own.end(), all.begin() + field.firstLeaf);
  }
  return all;
}

std::vector<uint32_t> storageOrder(const std::vector<bool>& isReference) {
  uint32_t reference = 0;
  auto plain = uint32_t(std::count(isReference.begin(), isReference.end(), true));
  std::vector<uint32_t> words;
  words.reserve(isReference.size());
  for (const bool leaf : isReference) words.push_back(leaf ? reference++ : plain++);
  return words;
}

}  // namespace shoal
