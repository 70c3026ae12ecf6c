// A run from its options to its exit status, for `shoal run` and for built executables.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rt/model.h"

namespace shoal::rt {

struct RunOptions;

// All of a built executable: reads the options and the data, runs inference and reports. Returns the exit
// status, and never throws. `link` gets the libraries of --link before the run.
int runCommand(Model& model, int argc, char** argv,
               const std::function<void(const std::vector<std::string>&)>& link);

// The same after the options are parsed, inside `guard`, whose `files` it takes. `command` is the command
// line, and `compileSeconds` what the model has cost so far.
int run(Model& model, const RunOptions& options, std::vector<std::string> command, double compileSeconds,
        std::vector<SourceFile>& files);

}  // namespace shoal::rt
