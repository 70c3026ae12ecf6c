// A model's source with notes under the places that they are about.
#pragma once

#include <span>
#include <string>

#include "ir/ir.h"

namespace shoal::tool {

// The notes must be in source order. An imported file is listed only if it has some.
std::string listing(std::span<const SourceFile> files, std::span<const ir::Note> notes);

}  // namespace shoal::tool
