#include "passes/constants.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/clone.h"

namespace shoal::passes {

using namespace ir;

void hoistConstantArrays(Module& module) {
  if (!module.init) return;
  const auto first = int64_t(module.globals.size());
  const auto isFixed = [&](const Value* value) {
    return isLiteral(value) || (definedBy(value, Code::Global) && value->def->integer >= first);
  };
  Region prologue;
  Builder builder(module, prologue);
  Cloner copies(module);
  for (const Function* function : module.functions) {
    if (function == module.init) continue;
    walk(function->body, [&](Op* op) {
      if (op->code != Code::ArrayOf || !std::ranges::all_of(op->operands, isFixed)) return;
      for (const Value* operand : op->operands) prologue.ops.push_back(copies.clone(*operand->def));
      const Op* array = prologue.ops.emplace_back(copies.clone(*op));
      op->code = Code::Global;
      op->operands.clear();
      op->integer = int64_t(module.globals.size());
      module.globals.push_back(array->result()->type);
      builder.add(Code::SetGlobal, array->results)->integer = op->integer;
    });
  }
  Ops& ops = module.init->body.ops;
  ops.insert(ops.begin(), prologue.ops.begin(), prologue.ops.end());
}

}  // namespace shoal::passes
