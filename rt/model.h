// A model as the runtime sees it, whether it comes from the JIT or was linked into an executable.
#pragma once

#include "rt/abi.h"
#include "support/schema.h"
#include "support/variant.h"

namespace shoal {
struct Checks;
}  // namespace shoal

namespace shoal::rt {

class Model {
 public:
  virtual ~Model() = default;
  virtual const Schema& schema() const = 0;
  // What the compiler found suspect, and what it asks of the data (support/checks.h); or null.
  virtual const Checks* checks() { return nullptr; }
  // Compiles it on first use, where there is a compiler. It lives as long as the model.
  virtual const Program& program(const Variant& variant) = 0;
};

}  // namespace shoal::rt
