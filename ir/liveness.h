// Which values are still needed at each point of a function.
#pragma once

#include <functional>
#include <set>
#include <unordered_map>

#include "ir/ir.h"

namespace shoal::ir {

struct ById {
  bool operator()(const Value* left, const Value* right) const { return left->id < right->id; }
};
using ValueSet = std::set<Value*, ById>;

class Liveness {
 public:
  // Follows only the values that `tracks` accepts, and keeps the sets only at regions, at operations that
  // have regions, and at those that `keeps` accepts.
  Liveness(const Region& body, std::function<bool(const Value*)> tracks,
           std::function<bool(const Op*)> keeps);

  // Both include the values that have just been defined, if they are used.
  const ValueSet& atStart(const Region& region) const { return atStart_.at(&region); }
  const ValueSet& after(const Op* op) const { return after_.at(op); }
  // What is live as an operation with regions is entered, its own operands aside. For a loop that is also
  // what is live, besides the operands, at its `next`.
  const ValueSet& through(const Op* op) const { return through_.at(op); }

 private:
  ValueSet analyse(const Region& region, const Op* owner);
  ValueSet beyond(const Op* target) const;

  std::function<bool(const Value*)> tracks_;
  std::function<bool(const Op*)> keeps_;
  std::unordered_map<const Region*, ValueSet> atStart_;
  std::unordered_map<const Op*, ValueSet> after_;
  std::unordered_map<const Op*, ValueSet> through_;
};

}  // namespace shoal::ir
