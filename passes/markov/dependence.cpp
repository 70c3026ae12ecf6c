#include "passes/markov/dependence.h"

#include <algorithm>

#include "passes/parameters.h"
#include "passes/placement.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

// A `Delta` is no choice: it gives its parameter.
bool isDelta(const Op& op) { return op.code == Code::Sample && familyOf(op.operands[0]) == "Delta"; }

}  // namespace

Dependence::Level Dependence::of(const Value* value) const {
  const auto found = levels_.find(value);
  return found == levels_.end() ? kNone : found->second;
}

void Dependence::followSteps(const Op& loop) {
  walk(loop.regions[0], [&](const Op* op) {
    steered_.erase(op);
    for (const Value* result : op->results) levels_.erase(result);
    for (const Region& region : op->regions)
      for (const Value* argument : region.arguments) levels_.erase(argument);
  });
  path_.push_back(&loop);
  follow(loop.regions[0].ops);
  path_.pop_back();
}

void Dependence::follow(std::span<Op* const> ops) {
  do {
    changed_ = false;
    visit(ops, false);
  } while (changed_);
}

void Dependence::raise(const Value* value, Level level) {
  if (level <= of(value)) return;
  levels_[value] = level;
  changed_ = true;
}

void Dependence::join(const Values& to, const Values& from) {
  for (size_t i = 0; i < to.size(); ++i) raise(to[i], of(from[i]));
}

void Dependence::steer(const Op* construct) {
  changed_ |= steered_.insert(construct).second;
  for (const Value* result : construct->results) raise(result, kWhole);
}

void Dependence::visit(std::span<Op* const> ops, bool steered) {
  for (const Op* op : ops) {
    if (!op->regions.empty()) {
      visitConstruct(*op, steered);
    } else if (op->code == Code::Exit) {
      exit(*op);
    } else if (op->code == Code::Next) {
      if (!path_.empty()) join(path_.back()->regions[0].arguments, op->operands);
    } else {
      compute(*op, steered);
    }
  }
}

void Dependence::visitConstruct(const Op& op, bool steered) {
  std::span<const Region> regions = op.regions;
  if (op.code == Code::Loop) join(regions[0].arguments, op.operands);
  if (op.code == Code::If && of(op.operands[0]) != kNone) steer(&op);
  if (op.code == Code::If && assumed_ && assumed_->contains(op.operands[0]))
    regions = regions.subspan(assumed_->at(op.operands[0]) ? 0 : 1, 1);
  path_.push_back(&op);
  for (const Region& region : regions) visit(region.ops, steered || steers(&op));
  path_.pop_back();
}

// An exit under dependent control steers all that it leaves.
void Dependence::exit(const Op& op) {
  bool steered = false;
  for (auto at = path_.rbegin(); at != path_.rend(); ++at) {
    steered |= steers(*at);
    if (steered) steer(*at);
    if (*at == op.target) break;
  }
  if (steered) steer(op.target);
  join(op.target->results, op.operands);
}

Dependence::Level Dependence::built(const Op& op) const {
  const bool indexed = op.code == Code::Store || op.code == Code::Take;
  Level level = kNone;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    const Value* operand = op.operands[i];
    if (of(operand) == kNone) continue;
    const bool ragged = (indexed && i == 1) || (operand->type->isReference() && of(operand) == kWhole);
    level = std::max(level, ragged ? kWhole : kElements);
  }
  return level;
}

void Dependence::compute(const Op& op, bool steered) {
  const uint32_t traits = effects_.of(op);
  const bool draws = traits & kDraws && !isDelta(op);
  const bool depends =
      std::ranges::any_of(op.operands, [&](const Value* value) { return of(value) != kNone; });
  steersDraws_ |= draws && steered;
  reachesDensity_ |= (draws || traits & kWeighs) && (depends || steered);

  Level level = depends ? kWhole : kNone;
  if (draws && draws_ != Draws::Given) {
    if (draws_ == Draws::Sources || !givesParameter(op)) level = kWhole;
  } else if (draws && op.code == Code::Sample) {
    level = kNone;
  } else if (buildsArray(op)) {
    level = built(op);
  } else if (op.code == Code::Length) {
    level = of(op.operands[0]) == kWhole ? kWhole : kNone;
  } else if (op.code == Code::Load && of(op.operands[1]) == kNone) {
    level = of(op.operands[0]);
  }
  for (const Value* result : op.results)
    raise(result, level == kElements && result->type->kind != TypeInfo::Array ? kWhole : level);
}

}  // namespace shoal::passes
