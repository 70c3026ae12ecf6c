#include "codegen/writer.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <array>

namespace shoal::codegen {

Reg Scratch::words(Writer& writer, size_t count) {
  if (!buffer_) buffer_ = writer.variable(writer.integer);
  count_ = std::max(count_, count);
  buffer_->setAllocatedType(llvm::ArrayType::get(writer.integer, count_));
  return buffer_;
}

Writer::Writer(llvm::Function* function) : IRBuilder(function->getContext()), function_(function) {
  SetInsertPoint(newBlock());
}

llvm::AllocaInst* Writer::variable(llvm::Type* type) {
  llvm::BasicBlock& entry = function_->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Regs Writer::choose(Reg condition, Path rare, Path usual) {
  llvm::BasicBlock* rareBlock = newBlock();
  llvm::BasicBlock* usualBlock = newBlock();
  CreateCondBr(condition, rareBlock, usualBlock, llvm::MDBuilder(Context).createUnlikelyBranchWeights());
  SetInsertPoint(rareBlock);
  const Regs rareValues = rare();
  rareBlock = GetInsertBlock();
  SetInsertPoint(usualBlock);
  Regs values = usual();
  if (rareBlock->getTerminator()) return values;

  usualBlock = GetInsertBlock();
  llvm::BasicBlock* join = newBlock();
  CreateBr(join);
  SetInsertPoint(rareBlock);
  CreateBr(join);
  SetInsertPoint(join);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == rareValues[i]) continue;
    llvm::PHINode* phi = CreatePHI(values[i]->getType(), 2);
    phi->addIncoming(values[i], usualBlock);
    phi->addIncoming(rareValues[i], rareBlock);
    values[i] = phi;
  }
  return values;
}

void Writer::tag(llvm::Instruction* access, Memory memory) {
  constexpr std::array kNames{"lane", "global", "header", "element", "column", "stack", "stop"};
  llvm::MDBuilder metadata(Context);
  llvm::MDNode* kind =
      metadata.createTBAAScalarTypeNode(kNames[size_t(memory)], metadata.createTBAARoot("shoal"));
  access->setMetadata(llvm::LLVMContext::MD_tbaa, metadata.createTBAAStructTagNode(kind, kind, 0));
}

Reg Writer::load(llvm::Type* type, Reg address, Memory memory) {
  if (type == truth) return CreateIsNotNull(load(integer, address, memory));
  llvm::LoadInst* value = CreateAlignedLoad(type, address, llvm::Align(type == half ? 4 : 8));
  tag(value, memory);
  return value;
}

void Writer::store(Reg value, Reg address, Memory memory) {
  if (value->getType() == truth) value = CreateZExt(value, integer);
  tag(CreateAlignedStore(value, address, llvm::Align(value->getType() == half ? 4 : 8)), memory);
}

Reg Writer::loadAtomic(llvm::Type* type, Reg address, llvm::AtomicOrdering order) {
  llvm::LoadInst* value = CreateLoad(type, address);
  value->setAtomic(order);
  tag(value, Memory::Header);
  return value;
}

// Widens the bools among `values` as C does, and gives the type of a function that takes them.
static llvm::FunctionType* prepareForC(Writer& out, llvm::Type* result, Regs& values) {
  llvm::SmallVector<llvm::Type*> types;
  for (Reg& value : values) {
    if (value->getType() == out.truth) value = out.CreateZExt(value, out.integer);
    types.push_back(value->getType());
  }
  return llvm::FunctionType::get(result, types, false);
}

llvm::CallInst* Writer::callThrough(llvm::StringRef variable, llvm::Type* result,
                                    llvm::ArrayRef<Reg> arguments) {
  Regs values(arguments);
  llvm::FunctionType* type = prepareForC(*this, result, values);
  return CreateCall(type, CreateLoad(pointer, function_->getParent()->getOrInsertGlobal(variable, pointer)),
                    values);
}

llvm::CallInst* Writer::callC(llvm::StringRef name, llvm::Type* result, llvm::ArrayRef<Reg> arguments) {
  Regs values(arguments);
  llvm::FunctionCallee callee =
      function_->getParent()->getOrInsertFunction(name, prepareForC(*this, result, values));
  llvm::cast<llvm::Function>(callee.getCallee())->addFnAttr(llvm::Attribute::NonLazyBind);
  llvm::CallInst* call = CreateCall(callee, values);
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

Reg Writer::callPure(llvm::StringRef name, llvm::ArrayRef<Reg> arguments) {
  llvm::CallInst* call = callC(name, arguments.front()->getType(), arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

}  // namespace shoal::codegen
