// Finds the shape of every value and which control diverges, and gives each function its role. A function is
// cloned for each role and each list of argument shapes that it is called with.
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

void specialize(ir::Module& module, Variant::Form form);

// Finds the shapes in a function that runs on lanes anew, from those of its parameters. Its callees stay as
// they are.
void reshapeLanes(ir::Function& function);

}  // namespace shoal::passes
