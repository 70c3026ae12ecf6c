// Before the first simplification, for `pgas`: brings a model's series to where markov.h can prove it Markov.
//
// It asks for the functions that draw to be inlined. And it makes one call of
// `if c { f(a); } else { f(b); }`, so that all particles take the steps of `f` together, and a path has the
// same addresses whatever `c` is.
#pragma once

#include "ir/ir.h"

namespace shoal::passes {

void exposeDraws(ir::Module& module);

}  // namespace shoal::passes
