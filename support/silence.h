// The comment `// shoal: ignore`, which silences the warnings of its line, or of the next if it stands alone.
#pragma once

#include <span>
#include <vector>

#include "support/diagnostic.h"

namespace shoal {

// The warnings that the user wants to see. Whatever prints warnings passes them through this.
std::vector<Diagnostic> withoutSilenced(std::vector<Diagnostic> warnings, std::span<const SourceFile> files);

}  // namespace shoal
