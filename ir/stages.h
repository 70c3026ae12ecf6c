// A kernel and its stages: the functions to which it hands particles over, and in which they finish its work.
#pragma once

#include <vector>

#include "ir/ir.h"

namespace shoal::ir {

constexpr int64_t kMostFrames = 16;  // `save` and `restore` take a depth below this

// All that the kernel's particles may reach, in the order in which they first can.
std::vector<const Function*> stagesOf(const Function& kernel);

}  // namespace shoal::ir
