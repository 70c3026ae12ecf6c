// What the runtime knows of a model besides its code: its sources, and the types of its inputs and results.
//
// A value is flattened to a list of *leaves*, each one 8-byte word:
//   bool, int, real       one leaf
//   string, array, sum    one leaf, a reference to a heap object (rt/abi.h); closures are sums
//   enum                  a sum none of whose cases has a field: one int, the index of the case
//   tuple, record         the leaves of its fields, each at its `firstLeaf`
//   optional              a bool, true when present, then the leaves of the content (zero or null if absent)
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace shoal {

struct Schema {
  using TypeId = uint32_t;  // an index into `types`

  enum class Kind : uint8_t { Bool, Int, Real, String, Array, Tuple, Record, Optional, Enum, Sum, Opaque };

  struct Field {
    std::string name;  // empty in a tuple
    TypeId type = 0;
    uint32_t firstLeaf = 0;
  };

  struct Case {  // its index is its tag
    std::string name;
    std::vector<Field> fields;
  };

  struct Type {
    Kind kind = Kind::Tuple;
    std::string name;           // as the user would write it
    TypeId element = 0;         // of an array or an optional
    std::vector<Field> fields;  // of a tuple or a record, in the order written
    std::vector<Case> cases;    // of an enum or a sum
    bool isMap = false;         // a sum that is the library's Map, and is shown by its entries
  };

  struct Input {
    std::string name;
    Location where;
    TypeId type = 0;
    bool hasDefault = false;
    // globals[firstGlobal] is a bool that says whether the input was given, and its leaves follow.
    uint32_t firstGlobal = 0;
  };

  struct Track {
    std::string name;
    Location where;
    TypeId type = 0;
  };

  // A `let name ~ d;` directly in the model block. Its `sample` has 1 + its index as `integer`.
  struct Parameter {
    std::string name;
    Location where;
    TypeId type = 0;
    bool fixable = false;  // it depends on data and parameters alone, and so is a parameter indeed
    bool moved = false;    // it and those that it depends on are continuous, so a random walk can move it
  };

  std::vector<SourceFile> files;  // the model's own file first; not the library's
  std::vector<Type> types;
  std::vector<Input> inputs;
  std::vector<Track> tracks;
  std::vector<Parameter> parameters;
  // The model returns the leaves of `result` (an empty tuple if it returns nothing), and then four leaves for
  // each `passert`: whether it was reached, whether it ever failed, its probability and its confidence.
  TypeId result = 0;
  std::vector<Location> passerts;
  Location returned;            // the model's last `return`, or else its `model` keyword
  Location lastObservation;     // outside a query and in source order, or no place
  bool drawsInfinite = false;   // some draw outside a query is known to have infinitely many values
  bool nestsParticles = false;  // it has an `infer` with particles, whose answer is random

  // For each leaf of a type, whether it is a reference.
  std::vector<bool> leaves(TypeId type) const;
  std::vector<bool> leaves(const std::vector<Field>& fields) const;
};

// An array element or a sum's case stores its references first and then its other leaves, each group in leaf
// order. Returns the word at which each leaf is stored.
std::vector<uint32_t> storageOrder(const std::vector<bool>& isReference);

}  // namespace shoal
