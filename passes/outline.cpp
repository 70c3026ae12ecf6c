#include "passes/outline.h"

#include "ir/builder.h"
#include "ir/clone.h"

namespace shoal::passes {

using namespace ir;

Outliner::Outliner(Module& module, const Function& from) : module_(module), from_(from) {
  walk(from.body, [&](const Op* op) {
    for (const Value* operand : op->operands) ++uses_[operand];
  });
}

Values Outliner::outputsOf(std::span<Op* const> ops) const {
  std::unordered_map<const Value*, size_t> usesInside;
  for (Op* op : ops)
    walk(op, [&](const Op* nested) {
      for (const Value* operand : nested->operands) ++usesInside[operand];
    });
  Values outputs;
  for (const Op* op : ops)
    for (Value* result : op->results)
      if (uses_.contains(result) && uses_.at(result) > usesInside[result]) outputs.push_back(result);
  return outputs;
}

Function* Outliner::outline(std::span<Op* const> ops, Region& region, Code how, std::string_view suffix) {
  const Values outputs = outputsOf(ops);
  Function* function = module_.addFunction(from_.name + "." + std::string(suffix), {}, typesOf(outputs));
  function->where = ops[0]->where;
  for (size_t i = 0; i < outputs.size(); ++i) function->resultShapes[i] = outputs[i]->shape;
  Cloner copies(module_);
  Values inputs;
  for (Value* value : freeValues(ops)) {
    if (isLiteral(value)) {
      function->body.ops.push_back(copies.clone(*value->def));
    } else {
      inputs.push_back(value);
      copies.map(value, function->body.arguments.emplace_back(module_.newValue(value->type, value->shape)));
    }
  }
  for (const Op* op : ops) function->body.ops.push_back(copies.clone(*op));
  Builder(module_, function->body).add(Code::Return, copies[outputs]);

  Op* call = Builder(module_, region, function->where).add(how, inputs);
  call->callee = function;
  takeResults(call, outputs);
  return function;
}

}  // namespace shoal::passes
