#include "passes/lazy/hazards.h"

#include <algorithm>
#include <utility>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr uint32_t kFails = kGuarded | kUnsafe | kChecks;

// The worst that code with these traits can do.
uint32_t worstOf(uint32_t traits) {
  uint32_t hazards = kEndless | kFails | kAsserts;
  if (traits & kDraws) hazards |= kRandom;
  if (traits & kWeighs) hazards |= kJudges | kKills;
  if (traits & (kWrites | kParticle)) hazards |= kStateful;
  if (traits & kWrites) hazards |= kPrints;
  return traits & kSuspends ? hazards | kBarrier : hazards;
}

bool isConstantChoice(const Value* weight) {
  const Op* choice = definedBy(weight, Code::Select);
  return choice && definedBy(choice->operands[1], Code::Const) &&
         definedBy(choice->operands[2], Code::Const) && choice->operands[1]->def->real <= 0 &&
         choice->operands[2]->def->real <= 0;
}

}  // namespace

const Op* libraryDistribution(const Op& op) {
  const Op* make =
      op.code == Code::Sample || op.code == Code::Observe ? definedBy(op.operands[0], Code::Make) : nullptr;
  if (!make) return nullptr;
  const auto& methods = make->result()->type->cases[make->integer].methods;
  return methods.empty() || methods.begin()->second->where ? nullptr : make;
}

bool isFamily(const Op& op, std::initializer_list<std::string_view> names) {
  const Op* make = libraryDistribution(op);
  return make && std::ranges::count(names, make->result()->type->cases[make->integer].name) != 0;
}

uint32_t mustFollow(uint32_t later) {
  if (later & kBarrier) return ~0U;
  uint32_t earlier = kBarrier;
  if (later & (kUnsafe | kEndless | kPrints)) earlier |= kKills;
  if (later & (kKills | kEndless)) earlier |= kChecks;
  if (later & kStateful) earlier |= kStateful;
  if (later & kJudges) earlier |= kPrints;
  return earlier;
}

Hazards::Hazards(const Module& module) : effects_(module) {
  for (const Function* function : module.functions) {
    for (const Value* parameter : function->parameters())
      if (parameter->type->kind != TypeInfo::Int) drawn_.insert(parameter);
    if (function->where || effects_.of(function) & kWeighs) learn(function->body.ops);
  }
}

void Hazards::learn(std::span<Op* const> ops) {
  for (Op* op : ops) {
    walk(op, [&](const Op* nested) { ops_.erase(nested); });
    for (size_t known = SIZE_MAX; std::exchange(known, drawn_.size()) != drawn_.size();)
      spread({&op, 1}, nullptr, 0);
  }
}

void Hazards::mark(const Values& to, const Values& from, bool all) {
  for (size_t i = 0; i < to.size(); ++i)
    if (all || isDrawn(from[i])) drawn_.insert(to[i]);
}

// The first `divergence` constructs on the path are left by different particles at different places.
void Hazards::spread(std::span<Op* const> ops, const Op* owner, size_t divergence) {
  for (const Op* op : ops) {
    const bool drawn = std::ranges::any_of(op->operands, [&](const Value* value) { return isDrawn(value); });
    if (op->code == Code::Exit) {
      const auto outer = std::span(path_).first(divergence);
      mark(op->target->results, op->operands, std::ranges::count(outer, op->target) != 0);
    } else if (op->code == Code::Next) {
      if (owner) mark(owner->regions[0].arguments, op->operands, false);
    } else if (!op->regions.empty()) {
      if (op->code == Code::Loop) mark(op->regions[0].arguments, op->operands, false);
      path_.push_back(op);
      for (const Region& region : op->regions)
        spread(region.ops, op, op->code == Code::If && drawn ? path_.size() : divergence);
      path_.pop_back();
    } else if (op->code != Code::Length && (drawn || effects_.of(*op) & (kDraws | kParticle))) {
      mark(op->results, {}, true);
    }
  }
}

uint32_t Hazards::own(const Op& op, bool inLibrary) const {
  switch (op.code) {
    case Code::Loop: return inLibrary || asCounted(op) ? 0U : kEndless;
    case Code::Raise: {
      const Op* text = op.operands.empty() ? nullptr : definedBy(op.operands[0], Code::Const);
      return text && text->text.starts_with("assertion failed") ? kFails | kAsserts : kFails;
    }
    case Code::Weigh: return isConstantChoice(op.operands[0]) ? kJudges | kKills : kJudges | kKills | kFails;
    case Code::Observe: {
      // These give every finite value some weight.
      const bool soft = isFamily(op, {"Normal", "Laplace", "Cauchy", "StudentT", "Logistic", "MvNormal"}) &&
                        !isDrawn(op.operands[1]);
      return kJudges | kGuarded | kUnsafe | (soft ? 0U : kKills);
    }
    case Code::Sample:  // a count may not fit an int
      return kRandom | kGuarded | (isFamily(op, {"Poisson", "NegBinomial", "Geometric"}) ? kUnsafe : 0U);
    case Code::Add:
    case Code::Sub:
      if (!isDrawn(op.result())) return 0;  // it would overflow for all particles alike
      break;
    case Code::Track: return kBarrier;
    case Code::Checkpoint: return kResamples;
    case Code::Print:
    case Code::Printing: return kPrints | kStateful;
    case Code::Extern: return kGuarded | kUnsafe;
    default: break;
  }
  if (runsElsewhere(op)) return worstOf(effects_.of(op) | ownTraits(op));
  const uint32_t traits = ownTraits(op);
  const bool guarded =
      traits & kReads || op.code == Code::Pop || op.code == Code::Push || op.code == Code::Reserve;
  return (traits & kRaises ? kFails : 0U) | (guarded ? kGuarded : 0U) | (traits & kDraws ? kRandom : 0U) |
         (traits & (kWrites | kParticle) ? kStateful : 0U);
}

uint32_t Hazards::within(const Op& op, bool inLibrary) {
  uint32_t hazards = own(op, inLibrary);
  for (const Region& region : op.regions)
    for (const Op* nested : region.ops) hazards |= within(*nested, inLibrary);
  const Op* make = libraryDistribution(op);
  const auto wraps = [](const Value* field) {
    const Type type = field->type;
    return type->kind == TypeInfo::Sum || (type->kind == TypeInfo::Array && type->element.size() == 1 &&
                                           type->element[0]->kind == TypeInfo::Sum);
  };
  if (runsElsewhere(op) || (make && std::ranges::none_of(make->operands, wraps))) return hazards;
  for (const Function* callee : calleesOf(op)) hazards |= of(callee);
  return hazards;
}

uint32_t Hazards::of(const Function* function) {
  // The first guess stands for a function that reaches itself.
  const auto [known, isNew] = functions_.try_emplace(function, worstOf(effects_.of(function)));
  if (!isNew || function->recursive) return known->second;
  uint32_t hazards = 0;
  for (const Op* op : function->body.ops) hazards |= within(*op, !function->where);
  return functions_[function] = hazards;
}

uint32_t Hazards::of(Op* op) {
  if (const auto known = ops_.find(op); known != ops_.end()) return known->second;
  return ops_[op] = within(*op, false) | (op->has(kEnds) || !escapesOf(op).empty() ? kBarrier : 0U);
}

}  // namespace shoal::passes
