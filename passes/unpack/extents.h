// Finds the arrays whose lengths are the same in every run and known now, across calls and constants.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.h"

namespace shoal::passes {

// An int's value; or an array's length, then that of its elements if each is one array, and so on down.
using Extents = std::vector<int64_t>;

class KnownExtents {
 public:
  explicit KnownExtents(const ir::Module& module);

  // As far down as they are known.
  Extents of(const ir::Value* value) const;
  // Whether only `call` operations call it, so that its signature may change.
  bool isOnlyCalled(const ir::Function* function) const { return !pinned_.contains(function); }

 private:
  Extents& at(const ir::Value* value);
  void join(const ir::Value* value, const Extents& with);
  void joinAll(const ir::Values& values, const ir::Values& with);
  void visit(const ir::Region& region, const ir::Op* owner);
  void transfer(const ir::Op& op);
  Extents filled(const ir::Op& op, int64_t length, size_t firstElement);
  int64_t lengthAfter(const ir::Op& loop, const ir::Value* carried);

  std::unordered_map<const ir::Value*, Extents> extents_;
  std::unordered_map<int64_t, const ir::Value*> constants_;  // by their globals
  std::unordered_set<const ir::Function*> pinned_;
  bool changed_ = true;
};

}  // namespace shoal::passes
