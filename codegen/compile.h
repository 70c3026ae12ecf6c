// The steps from a module to code that the JIT and a built executable share, so that both run the same
// instructions.
#pragma once

#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "ir/ir.h"
#include "rt/built/image.h"

namespace shoal::codegen {

// Position-independent object files that together define `symbol`, the module's rt::Program. Any other name
// that they export begins with it.
std::vector<std::string> compileProgram(const ir::Module& module, const Target& target,
                                        const std::string& symbol);

// An object file that defines `main`. It names the program of each of the image's variants.
std::string compileMain(const rt::Image& image, const std::vector<std::string>& programs);

}  // namespace shoal::codegen
