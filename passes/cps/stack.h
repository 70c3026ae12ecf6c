// The calls that a suspended particle is in, held in two registers: an int into which the numbers of the
// latest calls are packed, and a list of frames, with one for each call that saves values. An int that fills
// up goes to a particle variable. So a recursion that saves nothing owns no reference, and runs on vector
// lanes.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.h"

namespace shoal::passes {

class CallStack {
 public:
  explicit CallStack(ir::Module& module) : module_(module), frame_(module.addSum("Frame")) {}

  // Of the registers, which start as zeros.
  ir::Types types() const { return {module_.intType(), frame_}; }

  // Numbers a call, from 0. All of them must be added before any code is emitted.
  int64_t addCall(const std::string& callee, ir::Types saved);

  // Gives the new registers.
  ir::Values push(ir::Builder& out, const ir::Values& registers, int64_t call, ir::Values saved) const;

  // Ends the region with a choice among the calls that may be the latest. `resume` must end its region.
  using Resume =
      std::function<void(ir::Builder&, int64_t call, const ir::Values& saved, const ir::Values& registers)>;
  void pop(ir::Builder& out, const ir::Values& registers, const std::vector<int64_t>& calls,
           const Resume& resume) const;

 private:
  static constexpr int64_t kNoFrame = -1;

  int64_t bitsPerCall() const;
  void addOverflow();

  ir::Module& module_;
  ir::TypeInfo* frame_;
  std::vector<int64_t> cases_;     // of each call's frame
  ir::Function* spill_ = nullptr;  // takes a full int, and gives an empty one
  ir::Function* refill_ = nullptr;
};

}  // namespace shoal::passes
