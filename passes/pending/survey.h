// What can be said of each operation before it is known which values hold cells.
#pragma once

#include "ir/structure.h"
#include "passes/lazy/hazards.h"
#include "passes/marginalize/copy.h"

namespace shoal::passes::pending {

enum class Use : uint8_t {
  Moves,  // the operand is only handed on, so it may be a cell
  Opens,  // it is an array or a sum, which may have cells inside
  Needs,
};

class Survey {
 public:
  Survey(const ir::Module& module, const conjugate::Copy& copy, Hazards& hazards);

  const ir::Function* root() const { return copy.functions[0]; }
  // Whether cells go into the callee. Any other needs its arguments.
  bool follows(const ir::Op& call) const { return followed_.contains(&call); }
  Use useOf(const ir::Op& op, size_t operand) const;
  // Whether it may run later instead, and nothing that cannot is known to need it.
  bool canWait(const ir::Op* op) const { return patient_.contains(op); }
  bool isUrgent(const ir::Op* op) const { return urgent_.contains(op); }
  // Whether it makes a draw that the user wrote, other than of a marginalised Gaussian or its child.
  bool draws(ir::Op* op) const;

  const conjugate::Copy& copy;
  Hazards& hazards;

 private:
  void fix(ir::Type type);
  void visit(const ir::Region& region);
  bool mayRunLater(ir::Op* op) const;

  std::unordered_set<ir::Type> fixed_;  // sums that cannot hold cells
  std::unordered_set<const ir::Op*> followed_, patient_, urgent_, transient_;
  std::unordered_set<const ir::Value*> kept_, neededNow_;
};

}  // namespace shoal::passes::pending
