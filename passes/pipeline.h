// The passes, in order: from the frontend's IR to the form that the generator compiles.
#pragma once

#include <string_view>
#include <vector>

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

std::vector<std::string_view> passNames();

// Runs the pipeline, or only up to and including the pass `last`. With the environment variable SHOAL_VERIFY
// set, verifies the module after each pass.
void runPipeline(ir::Module& module, const Variant& variant, std::string_view last = {});

// Runs one pass alone, for tests. Returns false if there is none of that name.
bool runPass(ir::Module& module, const Variant& variant, std::string_view name);

}  // namespace shoal::passes
