// The outermost frame of a command: turns whatever goes wrong into a message and an exit status.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace shoal::rt {

// `body` keeps in `files` the sources that its errors may point into, and returns the exit status. Standard
// output has been flushed when this returns.
int guard(const std::string& program, const std::function<int(std::vector<SourceFile>& files)>& body);

// Prints "file:line: warning: ..." to standard error.
void warn(const Diagnostic& warning, const std::vector<SourceFile>& files);

}  // namespace shoal::rt
