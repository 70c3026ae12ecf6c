#include "codegen/emitter.h"

#include <stdexcept>

#include "support/format.h"

namespace shoal::codegen {

using ir::Code;
using ir::Shape;

Emitter::Emitter(Unit& unit, const ir::Function& source, llvm::Function* function, bool vector,
                 const Stages* stages)
    : unit_(unit),
      source_(source),
      vector_(vector),
      stages_(stages),
      touches_(source.role == ir::Function::Role::Stage ? unit.reach().within(source)
                                                        : unit.reach().of(source)),
      out_(function),
      gang_(out_, unit.isa(), vector),
      flows_(vector ? Flows(source) : Flows()),
      lane_(function->getArg(0)) {}

void Emitter::emit() {
  callerSite_ = laneField(offsetof(rt::Lane, site), out_.integer);
  finish_ = out_.newBlock();
  // The runtime writes a host's weight, so that stays in its Lane. Others keep their state in registers.
  state_ = isHost() ? stateAt(lane_)
                    : State{out_.variable(gang_.type(out_.integer)), out_.variable(gang_.type(out_.real))};
  // LLVM aligns the slots to which it spills vectors only if told in advance. One that straddles two pages
  // can double a kernel's time.
  if (vector_)
    out_.function()->addFnAttr(llvm::Attribute::getWithStackAlignment(
        out_.getContext(), llvm::Align(unit_.isa().vectorLanes * sizeof(rt::Word))));
  switch (source_.role) {
    case ir::Function::Role::Kernel: return emitKernel();
    case ir::Function::Role::Stage: return emitStage();
    default: return emitFunction();
  }
}

void Emitter::emitFunction() {
  llvm::Function* function = out_.function();
  gangState_ = vector_ ? function->getArg(1) : nullptr;
  gang_.setFirstSlot(vector_ ? function->getArg(2) : laneField(offsetof(rt::Lane, slot), out_.integer));
  if (vector_) gang_.setMask(function->getArg(3));
  const State home = isHost() ? state_ : stateAt(vector_ ? gangState_ : lane_);
  copyState(home, state_, touches_);
  unsigned argument = function->arg_size() - source_.parameters().size();
  for (const ir::Value* parameter : source_.parameters()) define(parameter, function->getArg(argument++));
  for (llvm::Type* type : function->getReturnType()->subtypes()) {
    results_.push_back(out_.variable(type));
    out_.CreateStore(llvm::Constant::getNullValue(type), results_.back());
  }
  if (source_.recursive) {
    checkStack();
    poll();
  }
  emitRegion(source_.body);

  out_.SetInsertPoint(finish_);
  copyState(state_, home, touches_);
  Regs results;
  for (llvm::AllocaInst* result : results_) results.push_back(out_.get(result));
  out_.CreateAggregateRet(results.data(), results.size());
}

Regs Emitter::kernelArguments(const ir::Function& kernel) {
  size_t index = 0;  // that of the key
  const auto next = [&](llvm::Type* type) {
    return out_.load(type, out_.word(out_.function()->getArg(1), ++index), Memory::Global);
  };
  Regs inputs;
  for (const ir::Value* parameter : kernel.parameters())
    inputs.push_back(next(parameter->shape == Shape::Varying ? out_.pointer : elementOf(parameter)));
  for (size_t i = 0; i < kernel.results.size(); ++i) outputs_.push_back(next(out_.pointer));
  if (vector_) gangState_ = out_.variable(llvm::ArrayType::get(out_.integer, 2 * gang_.width()));
  return inputs;
}

void Emitter::forEachGang(Reg begin, Reg end, llvm::function_ref<void(Reg, llvm::BasicBlock*)> body) {
  llvm::AllocaInst* counter = out_.variable(out_.integer);
  out_.CreateStore(begin, counter);
  llvm::BasicBlock* header = out_.newBlock();
  llvm::BasicBlock* latch = out_.newBlock();
  llvm::BasicBlock* done = out_.newBlock();
  out_.CreateCondBr(out_.CreateICmpSLT(begin, end), header, done);
  out_.SetInsertPoint(header);
  Reg first = out_.get(counter);
  body(first, latch);
  out_.CreateBr(latch);
  out_.SetInsertPoint(latch);
  Reg next = out_.CreateNSWAdd(first, out_.getInt64(gang_.width()));
  out_.CreateStore(next, counter);
  out_.CreateCondBr(out_.CreateICmpSLT(next, end), header, done);
  out_.SetInsertPoint(done);
}

// A loop over the gangs of [begin, end), which skips those with no living particle.
void Emitter::emitKernel() {
  llvm::Function* function = out_.function();
  Reg key = out_.load(out_.integer, function->getArg(1), Memory::Global);
  const Regs inputs = kernelArguments(source_);
  Reg weights = laneField(offsetof(rt::Lane, logWeights), out_.pointer);
  if (stages_) openQueues();
  forEachGang(function->getArg(2), function->getArg(3), [&](Reg slot, llvm::BasicBlock* skip) {
    gang_.setFirstSlot(slot);
    out_.CreateStore(gang_.loadColumn(out_.real, weights), state_.weight);
    continueIfAny(isAlive(weight()), skip);
    Reg stream = out_.CreateAdd(key, out_.CreateMul(slot, out_.getInt64(rt::kSlotStride)));
    Reg offsets = out_.CreateMul(gang_.laneNumbers(), gang_.spread(out_.getInt64(rt::kSlotStride)));
    out_.CreateStore(out_.CreateAdd(gang_.spread(stream), offsets), state_.stream);
    for (size_t i = 0; i < inputs.size(); ++i)
      define(source_.parameters()[i], kernelInput(*source_.parameters()[i], inputs[i]));
    emitRegion(source_.body);

    out_.SetInsertPoint(finish_);
    if ((touches_ & kAddsWeight) != 0) gang_.storeColumn({weight(), out_.real}, weights);
  });
  if (stages_) runStages();
  out_.CreateRetVoid();
}

Reg Emitter::kernelInput(const ir::Value& parameter, Reg word) {
  if (parameter.shape != Shape::Varying) return word;
  Reg value = gang_.loadColumn(elementOf(&parameter), word);
  if (parameter.owned && parameter.type->isReference())
    gang_.storeColumn({gang_.blend(gang_.zero(out_.pointer), value), out_.pointer}, word);
  return value;
}

void Emitter::emitRegion(const ir::Region& region) {
  for (const ir::Op* op : region.ops) {
    if (!op->regions.empty()) {
      emitConstruct(*op);
      continue;
    }
    const Regs in = read(op->operands);
    const Regs results = isLanewise(*op, in) ? computeLanewise(*op, in) : compute(*op, in);
    for (size_t i = 0; i < op->results.size(); ++i) define(op->results[i], results[i]);
  }
}

Regs Emitter::compute(const ir::Op& op, const Regs& in) {
  switch (op.code) {
    case Code::Const:
      if (op.result()->type->kind == ir::TypeInfo::String) return {unit_.string(op.text)};
      if (op.result()->type->kind == ir::TypeInfo::Real) return {llvm::ConstantFP::get(out_.real, op.real)};
      return {llvm::ConstantInt::get(unit_.elementType(op.result()->type), op.integer)};
    case Code::Null: return {llvm::Constant::getNullValue(elementOf(op.result()))};
    case Code::Global:
      return {out_.load(elementOf(op.result()), out_.word(unit_.globals(), op.integer), Memory::Global)};
    case Code::SetGlobal:
      if (op.operands[0]->type->isReference()) SHOAL_RUNTIME(out_, shoal_make_immortal, in[0]);
      out_.store(in[0], out_.word(unit_.globals(), op.integer), Memory::Global);
      return {};

    case Code::Exit: emitExit(op, in); return {};
    case Code::Return: emitReturn(in); return {};
    case Code::StopIfDead: stopIfDead(in); return {};
    case Code::HandOver: handOver(op, in); return {};
    case Code::Save:
    case Code::Restore: return frameWords(op, in);
    case Code::Unreachable: out_.CreateUnreachable(); return {};
    case Code::Next:
      assign(scopes_.back()->arguments, in);
      out_.CreateBr(scopes_.back()->header);
      return {};
    case Code::Raise: {
      Items message;
      for (size_t i = 0; i < in.size(); ++i) message.push_back({in[i], elementOf(op.operands[i])});
      raise(op, gang_.mask(), message);
      return {};
    }

    case Code::ArrayOf:
    case Code::Reserve:
    case Code::Length:
    case Code::Load:
    case Code::Store:
    case Code::Take:
    case Code::Push:
    case Code::Pop:
    case Code::Make:
    case Code::Tag:
    case Code::Fields:
    case Code::Retain:
    case Code::Release: return object(op, in);

    case Code::Weigh:
    case Code::Printing:
    case Code::RandomBits:
    case Code::RandomUniform:
    case Code::RandomNormal:
    case Code::RandomExponential:
    case Code::Enumerating:
    case Code::Depth:
    case Code::GetVariable:
    case Code::TakeVariable:
    case Code::SetVariable: return particle(op, in);

    case Code::Print:
    case Code::Choose: return callOut(op, in);
    default: return ir::info(op.code).signature ? Regs{arithmetic(op, in)} : callOut(op, in);
  }
}

// Whether the operation has only a scalar form, and its outcome may differ between lanes.
bool Emitter::isLanewise(const ir::Op& op, const Regs& in) const {
  if (!vector_) return false;
  const bool differs = llvm::any_of(in, Gang::isVarying) || (unit_.reach().of(op) & kParticleState) != 0;
  switch (op.code) {
    case Code::Call: return differs && !callsGang(op);
    case Code::Native: return differs && !logsGang(op);
    case Code::Mod: return differs && op.result()->type->kind == ir::TypeInfo::Real;
    case Code::SetVariable: return op.operands[0]->type->isReference();
    case Code::Lgamma:
    case Code::Print:
    case Code::Choose:
    case Code::CallOuter:
    case Code::Retain:
    case Code::Release: return differs;
    default: return differs && op.has(ir::kAllocates);
  }
}

Regs Emitter::computeLanewise(const ir::Op& op, const Regs& in) {
  Items items;
  for (size_t i = 0; i < in.size(); ++i) items.push_back({in[i], elementOf(op.operands[i])});
  for (const ir::Value* result : op.results)
    items.push_back({llvm::Constant::getNullValue(typeOf(result)), elementOf(result)});
  const size_t streamAt = items.size();
  const uint32_t touches = unit_.reach().of(op);
  const bool draws = (touches & kStream) != 0;
  const bool weighs = (touches & kWeight) != 0;
  if (draws) items.push_back({out_.CreateLoad(gang_.type(out_.integer), state_.stream), out_.integer});
  if (weighs) items.push_back({weight(), out_.real});

  const State whole = state_;
  const Regs all = gang_.eachLane(gang_.mask(), items, [&](Regs& lane) {
    state_ = {out_.variable(out_.integer), out_.variable(out_.real)};
    if (draws) out_.CreateStore(lane[streamAt], state_.stream);
    if (weighs) out_.CreateStore(lane.back(), state_.weight);
    llvm::copy(compute(op, Regs(lane.begin(), lane.begin() + in.size())), lane.begin() + in.size());
    if (draws) lane[streamAt] = out_.CreateLoad(out_.integer, state_.stream);
    if (weighs) lane.back() = weight();
  });
  state_ = whole;
  if (draws) out_.CreateStore(all[streamAt], state_.stream);
  if (weighs) out_.CreateStore(all.back(), state_.weight);
  return {all.begin() + in.size(), all.begin() + streamAt};
}

llvm::Type* Emitter::typeOf(const ir::Value* value) const {
  return unit_.typeIn(source_, vector_, value->type, value->shape);
}

llvm::Type* Emitter::elementOf(const ir::Value* value) const {
  return unit_.typeIn(source_, false, value->type, value->shape);
}

Reg Emitter::coerce(Reg value, llvm::Type* type) {
  if (type->isVectorTy()) value = gang_.spread(value);
  if (value->getType() != type)
    throw std::logic_error(
        format("a value in '{}' does not have the shape that its use needs", source_.name));
  return value;
}

Regs Emitter::read(const ir::Values& values) const {
  Regs registers;
  for (const ir::Value* value : values) registers.push_back(values_.at(value));
  return registers;
}

void Emitter::assign(const Variables& variables, const Regs& values) {
  for (size_t i = 0; i < values.size(); ++i)
    out_.CreateStore(coerce(values[i], variables[i]->getAllocatedType()), variables[i]);
}

Reg Emitter::pack(llvm::ArrayRef<Reg> values, size_t spare) {
  Reg words = scratch_.words(out_, values.size() + spare);
  for (size_t i = 0; i < values.size(); ++i) out_.store(values[i], out_.word(words, i), Memory::Stack);
  return words;
}

Regs Emitter::unpack(Reg words, const ir::Values& results) {
  Regs values;
  for (const ir::Value* result : results)
    values.push_back(out_.load(elementOf(result), out_.word(words, values.size()), Memory::Stack));
  return values;
}

}  // namespace shoal::codegen
