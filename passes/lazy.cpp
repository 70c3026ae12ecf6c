#include "passes/lazy.h"

#include "passes/lazy/finite.h"
#include "passes/lazy/fuse.h"
#include "passes/lazy/schedule.h"
#include "passes/loops/ranges.h"
#include "passes/simplify.h"

namespace shoal::passes {

using namespace ir;

namespace {

// Calls `rewrite` on each region that observes, inner ones first.
template <class Rewrite>
bool rewriteRegions(Hazards& hazards, Region& region, const Rewrite& rewrite) {
  bool changed = false;
  bool observes = false;
  for (Op* op : region.ops) {
    if (!(hazards.of(op) & kJudges)) continue;
    observes = true;
    bool inside = false;
    for (Region& nested : op->regions) inside |= rewriteRegions(hazards, nested, rewrite);
    if (inside) hazards.learn({&op, 1});
    changed |= inside;
  }
  return (observes && rewrite(region)) || changed;
}

bool holdsArray(const Types& types) {
  return std::ranges::any_of(types, [](Type type) { return type->kind == TypeInfo::Array; });
}

// A loop can only be fused where it is in sight: not in a function that is called from several places, nor in
// the sampler of an Iid. Returns whether there is anything to inline.
bool exposeLoops(Module& module) {
  const Effects effects(module);
  bool exposed = false;
  const auto expose = [&](Function* function) {
    if (function->recursive || function->hint > Function::Hint::Inline) return;
    function->hint = Function::Hint::Inline;
    exposed = true;
  };
  for (const Function* function : module.functions) {
    if (!(effects.of(function) & kWeighs)) continue;
    walk(function->body, [&](Op* op) {
      if (op->code == Code::Sample && isFamily(*op, {"Iid"})) {
        op->code = Code::Invoke;
        op->text = "sample";
        op->integer = 0;
        expose(op->operands[0]->type->cases[op->operands[0]->def->integer].methods.at(op->text));
      } else if (op->code == Code::Call && op->callee->where) {
        const uint32_t traits = effects.of(op->callee);
        if ((traits & kDraws && holdsArray(op->callee->results)) || (traits & kWeighs && holdsArray(typesOf(op->operands))))
          expose(op->callee);
      }
    });
  }
  return exposed;
}

}  // namespace

void makeLazy(Module& module, const Variant& variant) {
  if (exposeLoops(module)) simplify(module);
  for (Function* function : module.functions)
    if (function->where) normalizeRanges(module, function->body);
  Hazards hazards(module);
  bool rebuilt = false;
  for (Function* function : module.functions) {
    if (!function->where && function != module.model) continue;
    Indexes indexes(*function);
    rewriteRegions(hazards, function->body, [&](Region& region) {
      const bool summed = sumFiniteDraws(module, hazards, region, variant.marginalize);
      if (summed)
        for (Op* op : region.ops) indexes.learn(op);
      const bool fused = fuseLoops(module, hazards, indexes, region, variant.marginalize);
      rebuilt |= summed || fused;
      return summed || fused;
    });
  }
  if (rebuilt) simplify(module);
}

void scheduleDraws(Module& module) {
  Hazards hazards(module);
  for (Function* function : module.functions)
    rewriteRegions(hazards, function->body, [&](Region& region) { return reorder(module, hazards, region); });
}

void sumRemainingDraws(Module& module) {
  Hazards hazards(module);
  for (Function* function : module.functions)
    rewriteRegions(hazards, function->body, [&](Region& region) { return sumFiniteDraws(module, hazards, region, false); });
}

}  // namespace shoal::passes
