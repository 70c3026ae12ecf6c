// Emits one IR function at one width. Its members are spread over several files, one for each family of
// operations.
//
// An operation is a function from its operands' registers to its results'. Most are written once for scalars
// and vectors, through the Gang. The rest are written for scalars, and in a gang they run lane by lane.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "codegen/flow.h"
#include "codegen/gang.h"
#include "codegen/unit.h"

namespace shoal::codegen {

class Emitter {
 public:
  Emitter(Unit& unit, const ir::Function& source, llvm::Function* function, bool vector,
          const Stages* stages);
  void emit();

 private:
  using Variables = llvm::SmallVector<llvm::AllocaInst*, 4>;

  // An `if`, `block` or `loop` that encloses the code being emitted.
  struct Scope {
    const ir::Op* op = nullptr;
    Flow flow;
    Variables results;
    Variables arguments;
    llvm::BasicBlock* header = nullptr;  // of a loop
    llvm::BasicBlock* end = nullptr;
    llvm::BasicBlock* resume = nullptr;   // where to go once no lane is active: the next arm, or the end
    llvm::AllocaInst* arrived = nullptr;  // the lanes that wait at the end
    bool awaited = false;                 // whether code before this point may have sent any there
  };

  // The addresses of the running particles' streams and log weights.
  struct State {
    Reg stream = nullptr;
    Reg weight = nullptr;
  };

  // emitter.cpp: the frame, and the dispatch.
  void emitFunction();
  void emitKernel();
  Regs kernelArguments(const ir::Function& kernel);  // gives the inputs, and notes the outputs
  // A loop in steps of the width. `body` may branch to the block that it is given, to skip a gang.
  void forEachGang(Reg begin, Reg end, llvm::function_ref<void(Reg, llvm::BasicBlock*)> body);
  Reg kernelInput(const ir::Value& parameter, Reg word);
  void emitRegion(const ir::Region& region);
  Regs compute(const ir::Op& op, const Regs& in);
  bool isLanewise(const ir::Op& op, const Regs& in) const;
  Regs computeLanewise(const ir::Op& op, const Regs& in);
  bool isHost() const { return source_.role == ir::Function::Role::Host; }
  llvm::Type* typeOf(const ir::Value* value) const;
  llvm::Type* elementOf(const ir::Value* value) const;
  Reg coerce(Reg value, llvm::Type* type);
  void define(const ir::Value* value, Reg reg) { values_[value] = coerce(reg, typeOf(value)); }
  Regs read(const ir::Values& values) const;
  void assign(const Variables& variables, const Regs& values);
  Reg pack(llvm::ArrayRef<Reg> values, size_t spare = 0);  // into words on the stack
  Regs unpack(Reg words, const ir::Values& results);

  // control.cpp
  void emitConstruct(const ir::Op& op);
  void emitIf(Scope& scope, Reg condition);
  void emitLoop(Scope& scope, const Regs& initial);
  void emitExit(const ir::Op& op, const Regs& values);
  void emitReturn(const Regs& values);
  void stopIfDead(const Regs& owned);
  const Scope* innermostGathering() const;
  llvm::BasicBlock* whenNoneActive() const;
  void continueIfAny(Reg lanes, llvm::BasicBlock* otherwise);

  // stages.cpp
  void openQueues();
  void runStages();
  void emitStage();
  void handOver(const ir::Op& op, const Regs& in);
  Regs frameWords(const ir::Op& op, const Regs& in);

  // faults.cpp
  Reg site(const ir::Op& op);
  void publishSite(const ir::Op& op);
  Item text(const std::string& words) { return {unit_.string(words), out_.pointer}; }
  void raise(const ir::Op& op, Reg lanes, const Items& message);
  void check(const ir::Op& op, Reg failed, const Items& message);
  void checkStack(size_t wanted = 0);  // in bytes, beyond the frame
  void endWith(llvm::CallInst* call);

  // polls.cpp
  void poll();
  void pollIn(const ir::Op& loop);

  // arithmetic.cpp
  Reg arithmetic(const ir::Op& op, Regs in);
  Reg realArithmetic(const ir::Op& op, const Regs& in);
  Reg integerArithmetic(const ir::Op& op, const Regs& in);
  Reg checkedSum(const ir::Op& op, Reg left, Reg right);
  Reg checkedProduct(const ir::Op& op, Reg left, Reg right);
  Reg flooredDivision(const ir::Op& op, Reg left, Reg right);
  Reg realModulo(Reg left, Reg right);
  Reg comparison(const ir::Op& op, const Regs& in);
  Reg unlessLarge(const ir::Op& op, Reg fast, Reg large, Reg left, Reg right);

  // objects.cpp
  Regs object(const ir::Op& op, const Regs& in);
  Reg headerField(Reg object, size_t offset);
  Reg orEmpty(Reg array);  // in place of null
  Reg length(Reg array);
  Reg inlineElement(Reg array, Reg position, uint32_t words);
  std::pair<Reg, Reg> locate(Reg array, Reg index, uint32_t words);
  Reg isShared(Reg array);
  Regs loadElement(const ir::Op& op, Reg array, Reg index);
  Reg columnData(Reg column);
  Regs updateElement(const ir::Op& op, const Regs& in);
  Reg push(const ir::Op& op, const Regs& in);
  Reg newArray(const ir::Op& op, Reg room);
  Regs loadLeaves(Reg words, const Layout& layout, llvm::ArrayRef<ir::Value*> leaves);
  void storeLeaves(Reg words, const Layout& layout, llvm::ArrayRef<Reg> leaves);
  void retain(Reg object);
  void release(Reg object);

  // particle.cpp
  Reg laneField(size_t offset, llvm::Type* type);
  State stateAt(Reg base);
  void copyState(const State& from, const State& to, uint32_t touches);
  Reg weight() { return out_.CreateLoad(gang_.type(out_.real), state_.weight); }
  Reg isAlive(Reg weight);
  Reg randomBits();
  Reg mantissa(Reg bits, double lowest);
  Reg unitInterval(Reg bits);
  Reg ziggurat(bool normal);
  void weigh(const ir::Op& op, Reg amount);
  Regs particleVariable(const ir::Op& op, const Regs& in);
  Regs particle(const ir::Op& op, const Regs& in);

  // calls.cpp
  Regs callOut(const ir::Op& op, const Regs& in);
  Regs call(const ir::Op& op, const Regs& in);
  Regs callExtern(const ir::Op& op, const Regs& in);
  Regs callRuntime(const ir::Op& op, const Regs& in);
  bool callsGang(const ir::Op& op) const;
  bool logsGang(const ir::Op& op) const;
  Reg logGang(const ir::Op& op, Reg address, Reg drawn);
  Reg widen(const ir::Op& op, Reg value);

  Unit& unit_;
  const ir::Function& source_;
  const bool vector_;
  const Stages* stages_;  // of a kernel that has any, and of each of them
  const uint32_t touches_;
  Writer out_;
  Gang gang_;
  Flows flows_;
  Reg lane_;
  Reg callerSite_ = nullptr;  // the place of operations that have none
  State state_;
  Reg gangState_ = nullptr;  // where a gang's state is passed to the functions that it calls
  Scratch scratch_;
  llvm::DenseMap<const ir::Value*, Reg> values_;
  std::vector<Scope*> scopes_;
  Variables results_;     // of a function
  Regs outputs_;          // of a kernel
  Reg queues_ = nullptr;  // the memory of the stages
  llvm::BasicBlock* finish_ = nullptr;
};

}  // namespace shoal::codegen
