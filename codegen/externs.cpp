#include "codegen/externs.h"

#include <algorithm>

namespace shoal::codegen {

void addExterns(const ir::Module& module, std::vector<rt::ExternFunction>& known) {
  for (const ir::Function* function : module.functions) {
    ir::walk(function->body, [&](const ir::Op* op) {
      if (op->code == ir::Code::Extern && std::ranges::count(known, op->text, &rt::ExternFunction::name) == 0)
        known.push_back({op->text, op->where ? op->where : function->where});
    });
  }
}

}  // namespace shoal::codegen
