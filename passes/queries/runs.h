// Emits all the runs of an exact query's body as nested loops, one for each choice.
#pragma once

#include <functional>

#include "ir/builder.h"
#include "ir/effects.h"

namespace shoal::passes {

// Whether the body makes its choices outside any loop or call, has no other effect than to weigh, and does
// not grow too much when each arm that chooses gets its own copy of what follows.
bool hasPlainRuns(const ir::Function& body, const ir::Effects& effects);

// Gives the state after a run that survived, from that run's array of one value and its log weight.
using RunVisitor =
    std::function<ir::Values(ir::Builder&, ir::Value* value, ir::Value* logWeight, const ir::Values& state)>;

// Returns the last state. Its first value is a real, which becomes NaN if there are over `mostRuns` or a
// weight is NaN or +inf; `visit` must leave it so.
ir::Values emitRuns(ir::Builder& out, const ir::Function& body, const ir::Values& captures,
                    const ir::Values& state, double mostRuns, const RunVisitor& visit);

}  // namespace shoal::passes
