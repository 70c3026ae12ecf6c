// Removes the operations, results and loop arguments that nothing needs. An unused draw goes; a check stays.
#pragma once

#include "ir/effects.h"

namespace shoal::passes {

void removeDeadCode(ir::Function& function, const ir::Effects& effects);

}  // namespace shoal::passes
