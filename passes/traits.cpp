#include "passes/traits.h"

#include <algorithm>
#include <unordered_set>

#include "ir/effects.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

bool isInfinite(Value* distribution) {
  const std::string_view family = familyOf(distribution);
  if (family == "Iid") return isInfinite(distribution->def->operands[0]);
  return family == "Poisson" || family == "Geometric" || family == "NegBinomial" ||
         continuousSupport(distribution);
}

}  // namespace

void noteTraits(Module& module) {
  Schema& schema = module.schema;
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) { schema.nestsParticles |= op->code == Code::InferSmc; });

  std::vector<const Function*> pending{module.model};
  std::unordered_set<const Function*> seen{module.model};
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    walk(function->body, [&](const Op* op) {
      // The library's own draws belong to samplers, which enumeration does not run.
      if (op->code == Code::Sample && op->where) schema.drawsInfinite |= isInfinite(op->operands[0]);
      if (op->has(kWeighs) && op->where.packed() > schema.lastObservation.packed())
        schema.lastObservation = op->where;
      if (runsElsewhere(*op)) return;
      for (const Function* callee : calleesOf(*op))
        if (seen.insert(callee).second) pending.push_back(callee);
    });
  }
}

}  // namespace shoal::passes
