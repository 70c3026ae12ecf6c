// A model's parameters: finding them, and turning their draws into inputs that a run supplies through
// rt/chains/parameters.h. Both work on the frontend's IR, before any other pass.
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

// Sets `fixable` and `moved` in the module's schema.
void classifyParameters(ir::Module& module);

// Binds those that the variant asks for. For the form Prior, cuts the model down to its moved parameters.
void bindParameters(ir::Module& module, const Variant& variant);

// Whether it draws a parameter, or reads one that `bindParameters` has made an input.
bool givesParameter(const ir::Op& op);

}  // namespace shoal::passes
