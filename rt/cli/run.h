// The command line of a built executable, which is that of `shoal run` without the model's path.
#pragma once

#include "rt/model.h"

namespace shoal::rt {

// Reads the options and the data, runs inference and reports. Returns the exit status, and never throws.
int runCommand(Model& model, int argc, char** argv);

}  // namespace shoal::rt
