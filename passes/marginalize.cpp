#include "passes/marginalize.h"

#include <algorithm>
#include <unordered_set>

#include "ir/effects.h"
#include "passes/marginalize/costly.h"
#include "passes/marginalize/markov.h"
#include "passes/marginalize/notes.h"
#include "passes/marginalize/rewrite.h"
#include "passes/simplify.h"

namespace shoal::passes {

using namespace ir;
using namespace conjugate;

namespace {

bool applies(const Module& module, const Variant& variant) {
  return variant.marginalize && variant.form != Variant::Form::Enumerated && module.openLibrary;
}

void hintChecks(Module& module, Function::Hint hint) {
  const bool hasWisharts = std::ranges::any_of(
      module.sums(), [](Type sum) { return std::ranges::count(sum->cases, "InvWishart", &Case::name) != 0; });
  for (Function* function : module.functions)
    if (!checkedBy(*function).empty() || (hasWisharts && scaledBy(*function))) function->hint = hint;
}

// The code that a population runs: the model, and the body of each `infer` that has particles.
std::vector<Function*> rootsOf(const Module& module) {
  std::vector<Function*> roots{module.model};
  std::unordered_set<const Function*> seen;
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (op->code == Code::InferSmc && seen.insert(op->callee).second) roots.push_back(op->callee);
    });
  return roots;
}

bool marginalizeRoot(Module& module, Function& root, const Variant& variant) {
  const Effects effects(module);
  const Copy copy = copyCode(module, root, effects);
  Flow flow(module, copy, effects);
  for (;;) {
    flow.solve();
    Groups groups(flow, copy);
    if (groups.cutUnscaled(flow) || refuseCostly(flow, groups, copy)) continue;
    if (variant.ancestors && &root == module.model && keepMarkov(flow, groups, copy, effects)) continue;
    groups.chooseJoint(effects);
    addNotes(module, flow, groups);
    if (groups.all().empty()) return false;
    rewrite(module, root, copy, flow, groups);
    return true;
  }
}

}  // namespace

void holdChecks(Module& module, const Variant& variant) {
  if (applies(module, variant)) hintChecks(module, Function::Hint::Outline);
}

void marginalize(Module& module, const Variant& variant) {
  if (!applies(module, variant)) return;
  bool changed = false;
  for (Function* root : rootsOf(module)) changed |= marginalizeRoot(module, *root, variant);
  hintChecks(module, Function::Hint::None);
  removeUnreachable(module);
  if (changed) simplify(module);
}

}  // namespace shoal::passes
