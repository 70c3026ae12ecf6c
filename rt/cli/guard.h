// The outermost frame of a command: turns whatever goes wrong into a message and an exit status.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace shoal::rt {

class Ranks;

// It keeps in `files` the sources that its errors may point into, and returns the exit status. `ranks` is
// null for a lone process.
using Body = std::function<int(std::vector<SourceFile>& files, Ranks* ranks)>;

// With `joins`, a process that MPI launched becomes one of the ranks. Standard output has been flushed when
// this returns.
int guard(const std::string& program, bool joins, const Body& body);

// Prints "file:line: warning: ..." to standard error, for each that is not silenced.
void warn(const std::vector<Diagnostic>& warnings, const std::vector<SourceFile>& files);

}  // namespace shoal::rt
