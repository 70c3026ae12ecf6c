#include "support/checks.h"

#include "support/format.h"

namespace shoal {

std::string lineName(std::span<const SourceFile> files, Location where, Location from) {
  if (where.file == from.file) return format("line {}", where.line);
  return format("{}:{}", files[where.file].path, where.line);
}

}  // namespace shoal
