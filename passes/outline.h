// Moves runs of one function's operations into functions of their own.
#pragma once

#include "ir/structure.h"

namespace shoal::passes {

class Outliner {
 public:
  Outliner(ir::Module& module, const ir::Function& from);

  // Appends to `region` a `call` or a `launch` of a new function that does what `ops` did. They must not exit
  // to anything outside themselves.
  ir::Function* outline(std::span<ir::Op* const> ops, ir::Region& region, ir::Code how,
                        std::string_view suffix);

 private:
  ir::Values outputsOf(std::span<ir::Op* const> ops) const;

  ir::Module& module_;
  const ir::Function& from_;
  std::unordered_map<const ir::Value*, size_t> uses_;
};

}  // namespace shoal::passes
