// Shares a module's functions out among several object files, so that threads can translate them at once.
#pragma once

#include <cstddef>
#include <string>

namespace llvm {
class Module;
}

namespace shoal::codegen {

// How many parts, up to `most`, would each be worth a thread.
size_t partsWorthMaking(const llvm::Module& module, size_t most);

// Leaves one part's definitions. What the parts share is named after `prefix`. Equal modules split alike.
void keepPart(llvm::Module& module, size_t part, size_t parts, const std::string& prefix);

}  // namespace shoal::codegen
