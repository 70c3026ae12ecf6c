// LLVM's builder for one function, with the few things that all parts of the generator add to it: stack
// space, cold paths, calls into the runtime, and memory whose kinds do not alias.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include <type_traits>

namespace shoal::codegen {

using Reg = llvm::Value*;
using Regs = llvm::SmallVector<Reg, 4>;

enum class Memory : uint8_t {
  Lane,
  Global,
  Header,   // of an object, and the table of particle variables
  Element,  // the words of an array or a sum
  Column,
  Stack,
  Stop,  // the flag that another thread sets
};

// A stack buffer that grows to the largest use. Uses of one buffer must not overlap in time.
class Scratch {
 public:
  Reg words(class Writer& writer, size_t count);

 private:
  llvm::AllocaInst* buffer_ = nullptr;
  size_t count_ = 0;
};

class Writer : public llvm::IRBuilder<> {
 public:
  explicit Writer(llvm::Function* function);

  llvm::Type* const truth = getInt1Ty();
  llvm::Type* const half = getInt32Ty();
  llvm::Type* const integer = getInt64Ty();
  llvm::Type* const real = getDoubleTy();
  llvm::Type* const pointer = getPtrTy();

  llvm::Function* function() const { return function_; }
  llvm::BasicBlock* newBlock() { return llvm::BasicBlock::Create(Context, "", function_); }
  llvm::AllocaInst* variable(llvm::Type* type);
  Reg get(llvm::AllocaInst* variable) { return CreateLoad(variable->getAllocatedType(), variable); }

  // Branches on a condition that rarely holds, and gives the values of the path taken. The rare one may end
  // its block instead.
  using Path = llvm::function_ref<Regs()>;
  Regs choose(Reg condition, Path rare, Path usual);
  Regs rarely(Reg condition, const Regs& usual, Path rare) {
    return choose(condition, rare, [&] { return usual; });
  }

  // These take scalars and vectors alike.
  Reg at(Reg base, size_t bytes) { return bytes == 0 ? base : CreateGEP(getInt8Ty(), base, getInt64(bytes)); }
  Reg word(Reg base, Reg index) { return CreateGEP(integer, base, index); }
  Reg word(Reg base, size_t index) { return at(base, index * 8); }
  static Reg like(Reg model, int64_t number) {
    return llvm::ConstantInt::getSigned(model->getType(), number);
  }
  static Reg realLike(Reg model, double number) { return llvm::ConstantFP::get(model->getType(), number); }
  Reg asReal(Reg bits) { return CreateBitCast(bits, bits->getType()->getWithNewType(real)); }
  Reg asInteger(Reg number) { return CreateBitCast(number, number->getType()->getWithNewType(integer)); }
  Reg magnitude(Reg number) { return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, number); }

  // A scalar bool is a whole word in memory.
  Reg load(llvm::Type* type, Reg address, Memory memory);
  void store(Reg value, Reg address, Memory memory);
  Reg loadAtomic(llvm::Type* type, Reg address, llvm::AtomicOrdering order);
  void tag(llvm::Instruction* access, Memory memory);

  // Calls a C function. A bool argument is widened, which suits a parameter of any integer type.
  llvm::CallInst* callC(llvm::StringRef name, llvm::Type* result, llvm::ArrayRef<Reg> arguments);
  // The same, for the function that a variable points to.
  llvm::CallInst* callThrough(llvm::StringRef variable, llvm::Type* result, llvm::ArrayRef<Reg> arguments);
  // The same, for a function that only computes its result.
  Reg callPure(llvm::StringRef name, llvm::ArrayRef<Reg> arguments);

  template <class Result, class... Parameters, class... Arguments>
  llvm::CallInst* callRuntime(Result (* /*signature*/)(Parameters...), const char* name,
                              Arguments... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments));
    llvm::Type* result = std::is_void_v<Result>         ? getVoidTy()
                         : std::is_pointer_v<Result>    ? pointer
                         : std::is_same_v<Result, bool> ? truth
                                                        : integer;
    return callC(name, result, {operand(arguments)...});
  }

 private:
  static Reg operand(Reg value) { return value; }
  Reg operand(std::integral auto number) { return getInt64(number); }

  llvm::Function* function_;
};

// Calls a function of the runtime, whose name and arity the C++ compiler checks.
#define SHOAL_RUNTIME(writer, name, ...) \
  (writer).callRuntime(static_cast<decltype(&rt::name)>(nullptr), #name, __VA_ARGS__)

}  // namespace shoal::codegen
