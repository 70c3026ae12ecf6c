#include "passes/lazy.h"

#include "passes/lazy/finite.h"
#include "passes/lazy/fuse.h"
#include "passes/lazy/pin.h"
#include "passes/lazy/schedule.h"
#include "passes/lazy/split.h"
#include "passes/loops/ranges.h"
#include "passes/loops/rows.h"
#include "passes/simplify.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int kRounds = 3;  // each fuses loops one level further in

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
        if ((traits & kDraws && holdsArray(op->callee->results)) ||
            (traits & kWeighs && holdsArray(typesOf(op->operands))))
          expose(op->callee);
      }
    });
  }
  return exposed;
}

// Reads an element that has just been pushed from where it was made, which may be another loop to fuse.
void readPushed(Function& function) {
  Indexes indexes(function);
  Substitution replacements;
  walk(function.body, [&](const Op* op) {
    const Op* push = op->code == Code::Load ? definedBy(op->operands[0], Code::Push) : nullptr;
    if (!push || indexes.of(op->operands[1]) != indexes.lengthOf(push->operands[0])) return;
    for (size_t i = 0; i < op->results.size(); ++i) replacements[op->results[i]] = push->operands[i + 1];
  });
  if (replacements.empty()) return;
  const auto erase = [&](Region& region) {
    std::erase_if(region.ops, [&](const Op* op) {
      return op->code == Code::Load && !op->results.empty() && replacements.contains(op->result());
    });
  };
  erase(function.body);
  walk(function.body, [&](Op* op) { std::ranges::for_each(op->regions, erase); });
  substitute(function.body, replacements);
}

bool fuseAndSum(Module& module, const Variant& variant) {
  std::vector<Function*> functions;
  std::ranges::copy_if(module.functions, std::back_inserter(functions),
                       [&](const Function* function) { return function->where || function == module.model; });
  for (Function* function : functions) {
    normalizeRanges(module, function->body);
    extractRows(module, *function);
    readPushed(*function);
  }
  Hazards hazards(module);
  bool changed = false;
  for (Function* function : functions) {
    changed |= rewriteRegions(hazards, function->body, [&](Region& region) {
      const bool split = splitObservations(module, hazards, region);
      // A sum would hide its observations from the probes.
      const bool summed = !variant.probes && sumFiniteDraws(module, hazards, region, variant.marginalize);
      return pinDraws(module, hazards, region) || summed || split;
    });
    Indexes indexes(*function);
    changed |= rewriteRegions(hazards, function->body, [&](Region& region) {
      return fuseLoops(module, hazards, indexes, region, variant.marginalize);
    });
  }
  return changed;
}

}  // namespace

void makeLazy(Module& module, const Variant& variant) {
  if (exposeLoops(module)) simplify(module);
  for (int round = 0; round < kRounds && fuseAndSum(module, variant); ++round) simplify(module);
}

void scheduleDraws(Module& module) {
  Hazards hazards(module);
  for (Function* function : module.functions)
    rewriteRegions(hazards, function->body, [&](Region& region) { return reorder(module, hazards, region); });
}

void sumRemainingDraws(Module& module) {
  Hazards hazards(module);
  for (Function* function : module.functions)
    rewriteRegions(hazards, function->body,
                   [&](Region& region) { return sumFiniteDraws(module, hazards, region, false); });
}

}  // namespace shoal::passes
