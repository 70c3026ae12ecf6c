// The syntax of Newick trees.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rt/data/document.h"

namespace shoal::rt::data {

struct Clade {
  uint32_t offset = 0;
  uint32_t parent = 0;  // the root is its own
  uint32_t children = 0;
  std::string name;
  std::optional<double> length;  // of the branch above it
};

// Each tree of the source, every clade before its children. Throws Error.
std::vector<Buffer<Clade>> parseNewick(const Source& source);

}  // namespace shoal::rt::data
