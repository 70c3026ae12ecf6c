// JSON, with the bare NaN and Infinity that Python writes.
#pragma once

#include "rt/data/document.h"

namespace shoal::rt::data {

// Throws Error, placed in the source.
Document readJson(const Source& source);

bool isUtf8(std::string_view text);

}  // namespace shoal::rt::data
