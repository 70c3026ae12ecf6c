// Where an operation runs, once shapes are known.
#pragma once

#include "ir/effects.h"

namespace shoal::passes {

// Effects that make a call a matter for each particle, even when its arguments are uniform.
constexpr uint32_t kPerParticle = ir::kDraws | ir::kParticle | ir::kWeighs | ir::kSuspends;

inline bool isUniform(const ir::Value* value) { return value->shape == ir::Shape::Uniform; }
inline bool isVarying(const ir::Value* value) { return value->shape == ir::Shape::Varying; }

inline bool updatesArray(const ir::Op& op) { return op.code >= ir::Code::Store && op.code <= ir::Code::Pop; }
inline bool buildsArray(const ir::Op& op) { return op.code == ir::Code::ArrayOf || updatesArray(op); }

// Of an operation under uniform control in a host function: whether it runs in a kernel, and not once.
bool needsKernel(const ir::Op& op, const ir::Effects& effects);

// Whether the operation itself has no form for a gang of lanes: it owns references, or drives a query.
bool needsOneLane(const ir::Op& op);

}  // namespace shoal::passes
