// Reads a whole file, which may be a pipe or have no end.
#pragma once

#include <string>

namespace shoal {

// Appends to `text`, and stops once that is longer than `limit`. Gives errno, or 0.
int readFile(const std::string& path, size_t limit, std::string& text);
int readStandardInput(size_t limit, std::string& text);

}  // namespace shoal
