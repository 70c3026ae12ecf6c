// Appends operations to a function that is being rebuilt, unless their values are already at hand.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/effects.h"
#include "ir/structure.h"

namespace shoal::passes {

class Emitter {
 public:
  // While it lives, operations go to `region`. What was learnt there is forgotten afterwards.
  class Scope {
   public:
    Scope(Emitter& emitter, ir::Region& region);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    Emitter& emitter_;
    ir::Region* outer_;
    size_t available_;
    size_t facts_;
    size_t loops_;
  };

  Emitter(ir::Module& module, const ir::Effects& effects, bool setsGlobals)
      : module(module), effects_(effects), setsGlobals_(setsGlobals) {}

  // Of an operation without regions: the values that stand for its results.
  ir::Values emit(ir::Op* op);
  // An operation that has a signature and one result.
  ir::Value* apply(ir::Code code, ir::Values operands, Location where = {});
  ir::Value* constant(ir::Type type, int64_t integer, double real = 0);
  ir::Value* boolean(bool truth) { return constant(module.boolType(), truth ? 1 : 0); }
  ir::Value* integer(int64_t number) { return constant(module.intType(), number); }
  ir::Value* real(double number) { return constant(module.realType(), 0, number); }

  // An earlier loop that computes the same as this one. Failing that, it remembers this one.
  const ir::Op* earlierLoop(ir::Op* loop);

  // Adds an operation as it is.
  void append(ir::Op* op) { region_->ops.push_back(op); }
  bool ended() const { return !region_->ops.empty() && region_->ops.back()->has(ir::kEnds); }

  // From here to the end of the scope, `condition` has this truth.
  void assume(const ir::Value* condition, bool truth);
  ir::Value* resolve(ir::Value* value);

  // Each distinct constant once, for the top of the function.
  const ir::Ops& constants() const { return constants_; }
  size_t emitted() const { return emitted_; }

  ir::Module& module;

 private:
  struct Hash {
    size_t operator()(const ir::Op* op) const;
  };
  struct Same {
    bool operator()(const ir::Op* left, const ir::Op* right) const;
  };

  const ir::Effects& effects_;
  bool setsGlobals_;
  ir::Region* region_ = nullptr;
  std::unordered_set<const ir::Op*, Hash, Same> available_;
  std::vector<const ir::Op*> availableLog_;
  std::unordered_map<const ir::Value*, bool> facts_;
  std::vector<const ir::Value*> factLog_;
  ir::Ops loops_;
  ir::Ops constants_;
  size_t emitted_ = 0;
};

}  // namespace shoal::passes
