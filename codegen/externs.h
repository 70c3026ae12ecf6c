// Compiled code calls an `extern` function through a pointer, which the JIT or the start of an executable
// fills in. So an executable can be given its libraries when it is run.
#pragma once

#include <string>
#include <vector>

#include "ir/ir.h"
#include "rt/libraries.h"

namespace shoal::codegen {

inline std::string pointerToExtern(const std::string& name) { return "extern." + name; }  // its symbol

// Adds those that the module calls and `known` lacks.
void addExterns(const ir::Module& module, std::vector<rt::ExternFunction>& known);

}  // namespace shoal::codegen
