#include "codegen/flow.h"

#include <algorithm>

#include "ir/effects.h"

namespace shoal::codegen {
namespace {

using ir::Code;

// In vector instructions: about what a test and its share of mispredictions cost.
constexpr int kBudget = 12;
constexpr int kUnsafe = kBudget + 1;

void merge(std::vector<const ir::Op*>& into, const std::vector<const ir::Op*>& more) {
  for (const ir::Op* target : more)
    if (std::ranges::find(into, target) == into.end()) into.push_back(target);
}

int costOf(const ir::Op& op) {
  const bool varying = !op.results.empty() && op.result()->shape == ir::Shape::Varying;
  switch (op.code) {
    case Code::Const:
    case Code::Null:
    case Code::Block: return 0;
    case Code::Exit: return int(op.operands.size());
    case Code::If: return 2;
    case Code::Div:
    case Code::Sqrt:
    case Code::WrapMul:
    case Code::ToReal:
    case Code::Truncate: return 4;
    case Code::Add:
    case Code::Sub:
    case Code::Neg:
    case Code::Abs:
      // A varying check is masked, and a uniform one is not.
      if (op.result()->type->kind == ir::TypeInfo::Int) return varying ? 4 : kUnsafe;
      return 1;
    case Code::Mod: return kUnsafe;
    default: return ir::info(op.code).signature && ir::ownTraits(op) == ir::kPure ? 1 : kUnsafe;
  }
}

bool fits(const ir::Region& region, int& budget) {
  return std::ranges::all_of(region.ops, [&](const ir::Op* op) {
    budget -= costOf(*op);
    return budget >= 0 &&
           std::ranges::all_of(op->regions, [&](const ir::Region& inner) { return fits(inner, budget); });
  });
}

}  // namespace

bool runsUnguarded(const ir::Region& arm) {
  int budget = kBudget;
  return fits(arm, budget);
}

Flow Flows::of(const ir::Op& construct) const {
  const auto found = flows_.find(&construct);
  return found == flows_.end() ? Flow{} : found->second;
}

// Both give the places outside to which lanes may go.
Flows::Targets Flows::analyze(const ir::Region& region) {
  Targets targets;
  for (const ir::Op* op : region.ops) {
    if (op->code == Code::Exit) merge(targets, {op->target});
    if (op->code == Code::StopIfDead || op->code == Code::HandOver) merge(targets, {nullptr});
    if (!op->regions.empty()) merge(targets, analyze(*op));
  }
  return targets;
}

Flows::Targets Flows::analyze(const ir::Op& construct) {
  const bool splits = construct.code == Code::If && construct.operands[0]->shape == ir::Shape::Varying;
  Flow& flow = flows_[&construct];
  Targets targets;
  for (size_t arm = 0; arm < construct.regions.size(); ++arm) {
    const Targets own = analyze(construct.regions[arm]);
    if (splits && own.empty()) flow.fatalArm = arm;
    merge(targets, own);
  }
  std::erase(targets, &construct);
  flow.leaks = !targets.empty();
  if (splits && !flow.fatalArm) flow.gathers = true;
  for (const ir::Op* target : targets)
    if (target && flow.gathers) flows_[target].gathers = true;
  return targets;
}

}  // namespace shoal::codegen
