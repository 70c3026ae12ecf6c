// Splits host code from kernels: each run of varying statements in a host function becomes the launch of a
// new kernel, and the uniform arithmetic inside them moves out to the host. Needs explicit widening.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void splitKernels(ir::Module& module);

}  // namespace shoal::passes
