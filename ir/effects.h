// What functions and operations may do, through everything that they call.
#pragma once

#include <unordered_map>
#include <vector>

#include "ir/ir.h"

namespace shoal::ir {

// The functions that an operation may run: its callee, or the methods that it dispatches to.
std::vector<Function*> calleesOf(const Op& op);

// The traits of the operation itself, with kRaisesOnInt resolved and without kEnds.
uint32_t ownTraits(const Op& op);

// Whether it may run where the program would not have run it.
bool isSpeculatable(const Op& op);

// Whether `callee` runs as another particle than the operation does.
inline bool runsElsewhere(const Op& op) {
  return op.code == Code::InferExact || op.code == Code::InferSmc || op.code == Code::CallOuter;
}

// A snapshot: it does not know functions that are added later.
class Effects {
 public:
  explicit Effects(const Module& module);

  // Masks of Traits. That of an operation includes its regions.
  uint32_t of(const Function* function) const { return traits_.at(function); }
  uint32_t of(const Function& function) const { return of(&function); }
  uint32_t of(const Op& op) const;
  uint32_t of(const Region& region) const;

 private:
  uint32_t through(const Op& op, const Function* callee) const;

  std::unordered_map<const Function*, uint32_t> traits_;
};

// Sets Function::recursive, on the cycles of direct calls and queries.
void markRecursion(Module& module);

// Drops the functions that neither `init` nor `model` can reach. A module without a model keeps them all.
void removeUnreachable(Module& module);

}  // namespace shoal::ir
