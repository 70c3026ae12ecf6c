#include "passes/placement.h"

#include <algorithm>

namespace shoal::passes {

using namespace ir;

bool needsKernel(const Op& op, const Effects& effects) {
  if (!op.regions.empty()) return op.divergent;
  if (op.has(kEnds | kSuspends) || op.code == Code::Launch) return false;
  if (buildsArray(op)) return isVarying(op.result());
  switch (op.code) {
    case Code::Length:
    case Code::Load: return std::ranges::any_of(op.operands, isVarying);
    case Code::Widen: return !isUniform(op.operands[0]);
    case Code::Call:
      if (op.callee->role == Function::Role::Host) return false;
      if (effects.of(op) & kPerParticle) return true;
      break;
    default: break;
  }
  return op.has(kParticle) || !std::ranges::all_of(op.operands, isUniform) ||
         !std::ranges::all_of(op.results, isUniform);
}

bool needsOneLane(const Op& op) {
  const auto isObject = [](const Value* value) { return value->type->isReference(); };
  switch (op.code) {
    case Code::Choose:
    case Code::CallOuter:
    case Code::Print:
    case Code::Retain:
    case Code::Release: return true;
    case Code::Extern:
    case Code::SetVariable: return std::ranges::any_of(op.operands, isObject);
    case Code::Widen: return !isUniform(op.operands[0]);
    default:
      return (op.has(kAllocates | kParticle) || op.callee) && std::ranges::any_of(op.results, isObject);
  }
}

}  // namespace shoal::passes
