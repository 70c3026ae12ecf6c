// What the compiler found suspect in a model, and what it leaves for the runtime to check against the data.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "support/diagnostic.h"

namespace shoal {

struct Checks {
  // One number from each element of an array in the data.
  struct Column {
    uint32_t global = 0;  // the array
    uint32_t leaf = 0;    // of its elements
    auto operator<=>(const Column&) const = default;
  };

  // The model draws from two columns independently, and combines the draws.
  struct Pair {
    Column first, second;
    Location firstDrawn, secondDrawn, combined;
  };

  struct Returned {
    uint32_t parameter;  // of the schema's
    uint32_t leaf;       // of the result
  };

  std::vector<Diagnostic> warnings;
  std::vector<Pair> pairs;
  std::vector<Location> observations;  // those outside any `infer` that the data reaches
  std::vector<Returned> returnedParameters;
};

// For a message at `from`: "line 3", or "trees.ppl:3" if that is in another file.
std::string lineName(std::span<const SourceFile> files, Location where, Location from);

}  // namespace shoal
