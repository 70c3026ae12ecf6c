// Control that carries variables: new loops and branches, and new variables for code already in SSA form.
#pragma once

#include <functional>

#include "ir/builder.h"

namespace shoal::passes {

// Sees each operation with the variables as they are just before it. It may emit code there, and returns
// whether the operation stays.
using Visitor = std::function<bool(ir::Builder&, ir::Op*, ir::Values& variables)>;

// Carries the variables through every construct in `region` that holds an operation at which `visit` may
// change them, and returns their final values. Constructs outside the region are left alone.
ir::Values threadVariables(ir::Module& module, ir::Region& region, ir::Values variables,
                           const std::function<bool(const ir::Op*)>& changes, const Visitor& visit);

// Runs `body` if the condition holds, and returns the variables either way.
ir::Values emitWhen(ir::Builder& out, ir::Value* condition, const ir::Values& variables,
                    const std::function<ir::Values(ir::Builder&)>& body);

// Gives weight zero unless the condition has that truth.
ir::Op* observeTruth(ir::Builder& out, ir::Value* condition, bool truth);

}  // namespace shoal::passes
