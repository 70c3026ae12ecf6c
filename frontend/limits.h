// The sizes past which a program is refused. Together they keep the frontend within a 256 MB stack.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/diagnostic.h"

namespace shoal::frontend {

constexpr size_t kMaxSourceBytes = size_t{4} << 20;  // of a model with all its imports
constexpr uint32_t kMaxFiles = 1000;
constexpr size_t kMaxNesting = 1000;  // brackets, blocks, `else if`s, the arms of a match
constexpr size_t kMaxHeight = 10000;  // operators and suffixes applied to one another's results
constexpr size_t kMaxTypeParts = 4096;
constexpr size_t kMaxInstantiationDepth = 100;
constexpr size_t kMaxInstances = 20000;
constexpr size_t kMaxMatchSteps = 20000000;  // in showing that one match is exhaustive
constexpr size_t kMaxErrors = 20;

// The library's files are numbered after the user's.
inline bool inLibrary(Location where) { return where.file >= kMaxFiles; }

// Counts one level of recursion while it lives.
class Nested {
 public:
  explicit Nested(size_t& depth) : depth_(depth) { ++depth_; }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth_; }

 private:
  size_t& depth_;
};

}  // namespace shoal::frontend
