#include "codegen/heat.h"

#include "ir/structure.h"

namespace shoal::codegen {
namespace {

using ir::Code;

class Heat {
 public:
  explicit Heat(const ir::Module& module) {
    for (const ir::Function* function : module.functions) {
      if (function->recursive || function->role == ir::Function::Role::Stage) repeat(function);
      ir::walk(function->body, [&](ir::Op* op) {
        if (op->code == Code::InferExact || op->code == Code::InferSmc) repeat(op->callee);
        if (op->code != Code::Loop) return;
        repeatCallees(op->regions[0]);
        if (ir::asCounted(*op) || ir::contains(op, [](const ir::Op* at) { return at->code == Code::Weigh; }))
          hot.insert(function);
      });
    }
    hot.merge(repeated_);
  }

  std::unordered_set<const ir::Function*> hot;

 private:
  void repeat(const ir::Function* function) {
    if (function && repeated_.insert(function).second) repeatCallees(function->body);
  }

  void repeatCallees(const ir::Region& region) {
    ir::walk(region, [&](const ir::Op* op) { repeat(op->callee); });
  }

  std::unordered_set<const ir::Function*> repeated_;
};

}  // namespace

std::unordered_set<const ir::Function*> hotFunctions(const ir::Module& module) { return Heat(module).hot; }

}  // namespace shoal::codegen
