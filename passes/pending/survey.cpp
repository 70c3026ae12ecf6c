#include "passes/pending/survey.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "passes/placement.h"

namespace shoal::passes::pending {

using namespace ir;

Survey::Survey(const Module& module, const conjugate::Copy& copy, Hazards& hazards)
    : copy(copy), hazards(hazards) {
  // A method knows its case's fields as they are, and the case of a null cannot be asked.
  for (const Type type : module.globals) fix(type);
  for (const Type type : module.variables) fix(type);
  for (const TypeInfo* sum : module.sums())
    if (std::ranges::any_of(sum->cases, [](const Case& one) { return !one.methods.empty(); }))
      fixed_.insert(sum);
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (op->code == Code::Null) fixed_.insert(op->result()->type);
    });
  for (const Function* function : copy.functions) visit(function->body);
}

void Survey::fix(Type type) {
  if (!fixed_.insert(type).second) return;
  for (const Type leaf : type->element) fix(leaf);
  for (const Case& one : type->cases)
    for (const Type field : one.fields) fix(field);
}

Use Survey::useOf(const Op& op, size_t operand) const {
  switch (op.code) {
    case Code::Exit:
    case Code::Next:
    case Code::Loop: return Use::Moves;
    case Code::Return: return &op == root()->body.ops.back() ? Use::Needs : Use::Moves;
    case Code::Call: return follows(op) ? Use::Moves : Use::Needs;
    case Code::ArrayOf: return transient_.contains(&op) ? Use::Needs : Use::Moves;
    case Code::Make: return fixed_.contains(op.result()->type) ? Use::Needs : Use::Moves;
    case Code::Push: return operand == 0 ? Use::Opens : Use::Moves;
    case Code::Store: return operand == 0 ? Use::Opens : operand == 1 ? Use::Needs : Use::Moves;
    case Code::Length:
    case Code::Load:
    case Code::Take:
    case Code::Pop:
    case Code::Tag:
    case Code::Fields: return operand == 0 ? Use::Opens : Use::Needs;
    default: return Use::Needs;
  }
}

bool Survey::draws(Op* op) const {
  return contains(op, [&](Op* nested) {
    if (nested->code == Code::Call) return nested->callee->where && hazards.of(nested) & kRandom;
    const Op* make = libraryDistribution(*nested);
    return nested->code == Code::Sample &&
           !(make && make->result()->type->cases[make->integer].name == "_Forecast");
  });
}

bool Survey::mayRunLater(Op* op) const {
  const uint32_t own = hazards.of(op);
  if (own & (kJudges | kAsserts | kEndless | kStateful | kPrints | kResamples | kBarrier)) return false;
  if ((op->regions.empty() && op->code != Code::Call) ||
      std::ranges::none_of(typesOf(op->results), &TypeInfo::isReference))
    return true;
  // An array that it fills with draws, or goes on filling, is better left with a cell for each element.
  const auto isBegun = [](const Value* value) {
    return value->type->kind == TypeInfo::Array && !definedBy(value, Code::Reserve);
  };
  const Values inputs = freeValues({&op, 1});
  return !(own & kRandom) && !contains(op, [&](const Op* nested) {
    if (!updatesArray(*nested) && nested->code != Code::Loop) return false;
    return std::ranges::any_of(
        nested->operands, [&](Value* value) { return isBegun(value) && std::ranges::count(inputs, value); });
  });
}

// From the end, so that each value's uses have been seen.
void Survey::visit(const Region& region) {
  for (Op* op : std::views::reverse(region.ops)) {
    const uint32_t own = op->code == Code::Call ? hazards.of(op) : 0;
    if (copy.calls(*op) && !(own & kStateful) && (op->callee->where || !(own & kRandom)))
      followed_.insert(op);
    if (op->code == Code::ArrayOf && !kept_.contains(op->result())) transient_.insert(op);
    const bool may = mayRunLater(op);
    const bool urgent = may && std::ranges::any_of(op->results, [&](const Value* result) {
                          return neededNow_.contains(result);
                        });
    if (may) (urgent ? urgent_ : patient_).insert(op);
    if (may && !urgent && !op->regions.empty()) {
      // What it does inside makes nothing outside urgent.
      std::unordered_set<const Value*> outside = std::exchange(neededNow_, {});
      for (const Region& nested : op->regions) visit(nested);
      neededNow_ = std::move(outside);
    } else {
      for (const Region& nested : op->regions) visit(nested);
    }
    for (size_t i = 0; i < op->operands.size(); ++i) {
      const Use use = useOf(*op, i);
      if (use == Use::Moves || (use == Use::Opens && updatesArray(*op))) kept_.insert(op->operands[i]);
      if (use == Use::Needs && (urgent || !may)) neededNow_.insert(op->operands[i]);
    }
  }
}

}  // namespace shoal::passes::pending
