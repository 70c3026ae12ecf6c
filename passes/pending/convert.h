// Changes how a value is held: puts it or its parts into cells, or reads them out.
#pragma once

#include "passes/pending/cells.h"
#include "passes/pending/plan.h"

namespace shoal::passes::pending {

class Converter {
 public:
  Converter(ir::Module& module, const Plan& plan, Cells& cells)
      : module_(module), plan_(plan), cells_(cells) {}

  // Here `type` is always that of the plain value.
  ir::Type typeOf(ir::Type type, const Hold& hold);
  ir::Value* convert(ir::Builder& out, ir::Value* value, ir::Type type, const Hold& from, const Hold& to);

  std::vector<ir::Function*> functions;  // that it has added

 private:
  ir::Value* remake(ir::Builder& out, ir::Values fields, ir::Type sum, int64_t index, bool toParts);
  ir::Function* sumConverter(ir::Type sum, bool toParts);

  ir::Module& module_;
  const Plan& plan_;
  Cells& cells_;
  std::map<ir::Type, ir::Type> sums_;
  std::map<std::pair<ir::Type, bool>, ir::Function*> converters_;
};

}  // namespace shoal::passes::pending
