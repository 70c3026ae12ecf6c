// Emits structured code through which some values, the state, are threaded. Every construct is given all of
// the state, and on closing keeps only the part that it changes, so that the rest can stay uniform.
#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include "ir/builder.h"
#include "ir/structure.h"

namespace shoal::passes::conjugate {

inline ir::Values operator+(ir::Values left, const ir::Values& right) {
  return ir::joined(std::move(left), right);
}

class Weaver : public ir::Builder {
 public:
  using Builder::Builder;

  // An `if`, `block` or `loop`: open it, enter and end each region, and close it for its results.
  ir::Op* open(ir::Code code, const ir::Values& operands);
  ir::Values enter(ir::Op* op, size_t region);  // gives a loop's own arguments
  void leave(ir::Op* target, const ir::Values& values) { exit(target, values + state); }
  void next(const ir::Values& values) { add(ir::Code::Next, values + state); }
  ir::Values close(ir::Op* op, const ir::Types& results);

  using Arm = std::function<ir::Values()>;
  ir::Values choose(ir::Value* condition, const Arm& yes, const Arm& no);
  using Body = std::function<ir::Values(ir::Value* index, const ir::Values& carried)>;
  ir::Values repeat(ir::Value* count, const ir::Values& initial, const Body& body);

  ir::Value* length(ir::Value* array);  // of null, 0
  ir::Values load(ir::Value* array, ir::Value* index);
  ir::Value* push(ir::Value* array, const ir::Values& element);
  ir::Value* arrayOf(const ir::Values& element);  // of that one element
  ir::Value* emptyArray(ir::Type type, ir::Value* room);
  ir::Value* isZero(ir::Value* number) { return apply(ir::Code::Eq, {number, integer(0)}); }

  ir::Values state;

 private:
  void dropUnchangedArguments(ir::Op* loop, const ir::Values& before);

  struct Outside {
    ir::Region* region;
    ir::Values state;
  };
  std::unordered_map<const ir::Op*, Outside> outside_;
};

}  // namespace shoal::passes::conjugate
