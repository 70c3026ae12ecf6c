#include "passes/pending.h"

#include <algorithm>

#include "passes/pending/choose.h"
#include "passes/pending/rewrite.h"
#include "passes/simplify.h"

namespace shoal::passes {

using namespace ir;
using namespace pending;

namespace {

// Whether some cycle of the user's builds an object from draws, and observes nothing meanwhile.
bool drawsAhead(const Module& module, const Effects& effects) {
  const auto onlyDraws = [](uint32_t traits) { return (traits & (kDraws | kWeighs)) == kDraws; };
  const auto hasObject = [](const Types& types) {
    return std::ranges::any_of(types, &TypeInfo::isReference);
  };
  bool found = false;
  for (const Function* function : module.functions) {
    if (!function->where && function != module.model) continue;
    found |= function->recursive && hasObject(function->results) && onlyDraws(effects.of(function));
    walk(function->body, [&](const Op* op) {
      found |= op->code == Code::Loop && hasObject(typesOf(op->results)) && onlyDraws(effects.of(*op));
    });
  }
  return found && effects.of(module.model) & kWeighs;
}

// This pass has the last word on whether these draws are postponed.
void noteDraws(Module& module, const Plan& plan, const std::string& text) {
  std::set<int64_t> places;
  std::set<const Function*> seen;
  for (Ops open(plan.waiting().begin(), plan.waiting().end()); !open.empty();) {
    Op* top = open.back();
    open.pop_back();
    walk(top, [&](const Op* op) {
      if (op->code == Code::Sample && op->where) places.insert(op->where.packed());
      if (op->code == Code::Call && seen.insert(op->callee).second)
        open.insert(open.end(), op->callee->body.ops.begin(), op->callee->body.ops.end());
    });
  }
  std::erase_if(module.notes, [&](const Note& note) {
    return places.contains(note.where.packed()) &&
           (note.text.starts_with("not postponed") || note.text.starts_with("postponed: drawn when"));
  });
  for (const int64_t place : places) module.notes.push_back({Location::unpack(place), text});
}

}  // namespace

void leaveDrawsPending(Module& module, const Variant& variant) {
  if (!module.model) return;
  const Effects effects(module);
  if (!drawsAhead(module, effects)) return;
  const conjugate::Copy copy = conjugate::copyCode(module, *module.model, effects);
  Hazards hazards(module);
  const Survey survey(module, copy, hazards);
  const Cycles cycles = chooseCycles(survey);
  if (cycles.sources.empty()) return removeUnreachable(module);

  const Plan plan(survey, cycles);
  if (variant.ancestors) {
    noteDraws(module, plan,
              "not postponed: the model would not be Markov, which would slow ancestor sampling");
    return removeUnreachable(module);
  }
  noteDraws(module, plan, "postponed: drawn when it is first read");
  rewrite(module, *module.model, plan);
  removeUnreachable(module);
  simplify(module);
}

}  // namespace shoal::passes
