#include "codegen/reach.h"

#include <utility>

#include "ir/effects.h"
#include "rt/abi.h"

namespace shoal::codegen {
namespace {

using ir::Code;

uint32_t particleTouches(const ir::Op& op) {
  constexpr uint32_t kActsAsOuter = kParticleState | kAddsWeight;
  switch (op.code) {
    case Code::Weigh: return kWeight | kAddsWeight | (op.integer == 0 ? kWantsCheckpoint : 0);
    case Code::StopIfDead: return kWeight;
    case Code::Print: return kSlot | kPrints;
    case Code::Load:
    case Code::Widen: return op.operands[0]->shape == ir::Shape::Columns ? kSlot : 0;
    case Code::InferExact:
    case Code::InferSmc: return (op.integer & rt::kCallsOuter) != 0 ? kActsAsOuter : kStream | kSlot;
    case Code::CallOuter: return kActsAsOuter;
    case Code::Depth: return 0;
    case Code::Native: return (ir::ownTraits(op) & ir::kParticle) != 0 ? kSlot : 0;
    default: return (op.has(ir::kDraws) ? kStream : 0) | (op.has(ir::kParticle) ? kSlot : 0);
  }
}

}  // namespace

uint32_t Reach::of(const ir::Op& op) const {
  uint32_t touches = particleTouches(op);
  if (op.code == Code::Launch) return kSite;
  if (op.code == Code::Native && op.text == "swap_stream") touches |= kStream;
  if (op.code == Code::Native && op.text == "probe") touches |= kWeight;
  if (op.code == Code::Choose) touches |= kSite;
  if ((ir::ownTraits(op) & (ir::kRaises | ir::kAllocates | ir::kSuspends)) != 0) touches |= kSite;
  if (op.callee) touches |= of(*op.callee) & (ir::runsElsewhere(op) ? kPrints : ~0U);
  return touches;
}

uint32_t Reach::within(const ir::Function& stage) const {
  uint32_t touches = 0;
  ir::walk(stage.body, [&](const ir::Op* op) { touches |= op->code == Code::HandOver ? 0 : of(*op); });
  return touches;
}

Reach::Reach(const ir::Module& module) {
  std::unordered_map<const ir::Function*, std::vector<std::pair<const ir::Function*, const ir::Op*>>> callers;
  std::vector<const ir::Function*> grown;
  const auto absorb = [&](const ir::Function* function, const ir::Op& op) {
    const uint32_t before = touches_[function];
    touches_[function] |= of(op) & (op.where ? ~kSite : ~0U);
    if (touches_[function] != before) grown.push_back(function);
  };
  for (const ir::Function* function : module.functions)
    touches_[function] = function->recursive ? kSite | kRecurses : 0;
  for (const ir::Function* function : module.functions) {
    ir::walk(function->body, [&](const ir::Op* op) {
      if (op->callee) callers[op->callee].emplace_back(function, op);
      absorb(function, *op);
    });
  }
  while (!grown.empty()) {
    const ir::Function* callee = grown.back();
    grown.pop_back();
    for (const auto& [caller, op] : callers[callee]) absorb(caller, *op);
  }
}

}  // namespace shoal::codegen
