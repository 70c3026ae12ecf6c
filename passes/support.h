// What can be proved of the values that a distribution gives. A chain may compare two densities at one value
// only if they have the same base measure, and may walk only where there is no atom.
#pragma once

#include <optional>

#include "ir/ir.h"
#include "support/constraint.h"

namespace shoal::passes {

// The library's name for the family that `distribution` was built as, or nothing.
std::string_view familyOf(const ir::Value* distribution);

// It gives one real, and that has a density.
bool isContinuousReal(const ir::Value* distribution);

struct Support {
  Constraint constraint;
  ir::Value* bounded;  // the distribution of each real, if it may have bounds
};
// Of a continuous real, or of an array of a known continuous family.
std::optional<Support> continuousSupport(ir::Value* distribution);

// The ints and arrays whose values and lengths settle the shape of an array that is drawn, if they are known.
std::optional<ir::Values> shapeArguments(const ir::Value* distribution);

// Whether the values of this type hold neither a real nor code.
bool isCountable(ir::Type type);

}  // namespace shoal::passes
