// Copies operations, with new values for those that they define.
#pragma once

#include <string_view>

#include "ir/structure.h"

namespace shoal::ir {

class Cloner {
 public:
  explicit Cloner(Module& module) : module_(module) {}

  // A value or an exit's target that has no copy stands for itself.
  void map(const Value* from, Value* to) { values_[from] = to; }
  void map(const Values& from, const Values& to);
  void map(const Op* from, Op* to) { targets_[from] = to; }
  Value* operator[](Value* value) const;
  Values operator[](const Values& values) const;
  Op* operator[](Op* target) const;

  // The operation with its regions' arguments, but without what they contain.
  Op* shell(const Op& op);
  Op* clone(const Op& op);
  void cloneInto(Region& to, const Region& from);
  Function* clone(const Function& function);

 private:
  Values fresh(const Values& values, Op* def);

  Module& module_;
  Substitution values_;
  std::unordered_map<const Op*, Op*> targets_;
};

}  // namespace shoal::ir
