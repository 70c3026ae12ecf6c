// Structured control, as real branches or under masks: codegen/flow.h says which.
#include "codegen/emitter.h"

namespace shoal::codegen {

void Emitter::emitConstruct(const ir::Op& op) {
  Scope scope{&op, flows_.of(op)};
  scope.resume = scope.end = out_.newBlock();
  for (const ir::Value* result : op.results) {
    scope.results.push_back(out_.variable(typeOf(result)));
    if (scope.flow.gathers)
      out_.CreateStore(llvm::Constant::getNullValue(typeOf(result)), scope.results.back());
  }
  Reg entered = gang_.mask();
  if (scope.flow.gathers && scope.flow.leaks) {
    scope.arrived = out_.variable(entered->getType());
    out_.CreateStore(gang_.zero(out_.truth), scope.arrived);
  }

  scopes_.push_back(&scope);
  switch (op.code) {
    case ir::Code::If: emitIf(scope, values_.at(op.operands[0])); break;
    case ir::Code::Loop: emitLoop(scope, read(op.operands)); break;
    default: emitRegion(op.regions[0]);
  }
  scopes_.pop_back();

  out_.SetInsertPoint(scope.end);
  if (scope.arrived)
    continueIfAny(out_.get(scope.arrived), whenNoneActive());
  else if (scope.flow.gathers)
    gang_.setMask(entered);
  for (size_t i = 0; i < op.results.size(); ++i) define(op.results[i], out_.get(scope.results[i]));
}

void Emitter::emitIf(Scope& scope, Reg condition) {
  const std::vector<ir::Region>& arms = scope.op->regions;
  const auto taking = [&](size_t arm) {
    return gang_.active(arm == 0 ? condition : out_.CreateNot(condition));
  };

  if (Gang::isVarying(condition) && !scope.flow.fatalArm) {
    const std::array lanes{taking(0), taking(1)};
    for (size_t arm = 0; arm < 2; ++arm) {
      scope.resume = arm == 0 ? out_.newBlock() : scope.end;
      if (runsUnguarded(arms[arm]))
        gang_.setMask(lanes[arm]);
      else
        continueIfAny(lanes[arm], scope.resume);
      emitRegion(arms[arm]);
      out_.SetInsertPoint(scope.resume);
    }
    return;
  }

  const size_t first = scope.flow.fatalArm.value_or(0);
  Reg lanes = taking(first);
  llvm::BasicBlock* taken = out_.newBlock();
  llvm::BasicBlock* other = out_.newBlock();
  out_.CreateCondBr(gang_.any(lanes), taken, other);
  out_.SetInsertPoint(taken);
  if (scope.flow.fatalArm) gang_.setMask(lanes);
  emitRegion(arms[first]);
  out_.SetInsertPoint(other);
  emitRegion(arms[1 - first]);
}

// Lanes that have left have their results already, so the arguments need no blending.
void Emitter::emitLoop(Scope& scope, const Regs& initial) {
  const ir::Region& body = scope.op->regions[0];
  for (const ir::Value* argument : body.arguments) scope.arguments.push_back(out_.variable(typeOf(argument)));
  assign(scope.arguments, initial);
  scope.header = out_.newBlock();
  out_.CreateBr(scope.header);
  out_.SetInsertPoint(scope.header);
  for (size_t i = 0; i < initial.size(); ++i) define(body.arguments[i], out_.get(scope.arguments[i]));
  pollIn(*scope.op);
  emitRegion(body);
}

void Emitter::emitExit(const ir::Op& op, const Regs& values) {
  auto scope = scopes_.rbegin();
  bool repeats = (*scope)->header != nullptr;
  while ((*scope)->op != op.target) repeats |= (*++scope)->header != nullptr;
  Scope& target = **scope;
  if (!target.flow.gathers) {
    assign(target.results, values);
    out_.CreateBr(target.end);
    return;
  }

  Regs merged = values;
  if (std::exchange(target.awaited, true) || repeats) {
    for (size_t i = 0; i < values.size(); ++i) {
      Reg old = out_.get(target.results[i]);
      merged[i] = gang_.select(Gang::isVarying(old) ? gang_.mask() : gang_.any(gang_.mask()), values[i], old);
    }
  }
  assign(target.results, merged);
  if (target.arrived) out_.CreateStore(out_.CreateOr(out_.get(target.arrived), gang_.mask()), target.arrived);
  out_.CreateBr(whenNoneActive());
}

void Emitter::emitReturn(const Regs& values) {
  if (outputs_.empty()) assign(results_, values);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const ir::Type type = source_.results[i];
    Reg value = type->isReference() ? gang_.blend(values[i], gang_.zero(out_.pointer)) : values[i];
    gang_.storeColumn({value, unit_.elementType(type)}, outputs_[i]);
  }
  out_.CreateBr(finish_);
}

void Emitter::stopIfDead(const Regs& owned) {
  Reg alive = gang_.active(isAlive(weight()));
  gang_.setMask(alive);
  out_.rarely(out_.CreateNot(gang_.any(alive)), {}, [&] {
    for (Reg object : owned) release(coerce(object, out_.pointer));
    out_.CreateBr(whenNoneActive());
    return Regs{};
  });
}

const Emitter::Scope* Emitter::innermostGathering() const {
  for (const Scope* scope : llvm::reverse(scopes_))
    if (scope->flow.gathers) return scope;
  return nullptr;
}

llvm::BasicBlock* Emitter::whenNoneActive() const {
  const Scope* scope = innermostGathering();
  return scope ? scope->resume : finish_;
}

void Emitter::continueIfAny(Reg lanes, llvm::BasicBlock* otherwise) {
  gang_.setMask(lanes);
  llvm::BasicBlock* next = out_.newBlock();
  out_.CreateCondBr(gang_.any(lanes), next, otherwise);
  out_.SetInsertPoint(next);
}

}  // namespace shoal::codegen
