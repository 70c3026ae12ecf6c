#include "codegen/gang.h"

#include <llvm/Analysis/VectorUtils.h>

#include <utility>

#include "support/format.h"

namespace shoal::codegen {

using llvm::CmpInst;

Gang::Gang(Writer& writer, const Isa& isa, bool vector)
    : out_(writer), isa_(isa), width_(vector ? isa.gangLanes : 1) {
  if (vector) mask_ = out_.variable(type(out_.truth));
}

llvm::Type* Gang::varyingType(const Isa& isa, llvm::Type* element) {
  if (element->isIntegerTy(1) && !isa.maskRegisters) element = llvm::Type::getInt64Ty(element->getContext());
  return llvm::FixedVectorType::get(element, isa.gangLanes);
}

Reg Gang::spread(Reg value) {
  if (!isVector() || isVarying(value)) return value;
  if (value->getType() == out_.truth) value = out_.CreateSExt(value, type(out_.truth)->getScalarType());
  return out_.CreateVectorSplat(width_, value);
}

Reg Gang::laneNumbers() { return isVector() ? out_.CreateStepVector(type(out_.integer)) : out_.getInt64(0); }

Reg Gang::slots() { return isVarying(slot_) ? slot_ : out_.CreateAdd(spread(slot_), laneNumbers()); }

Reg Gang::mask() { return isVector() ? out_.get(mask_) : out_.getTrue(); }

void Gang::setMask(Reg mask) {
  if (isVector()) out_.CreateStore(mask, mask_);
}

Reg Gang::active(Reg condition) {
  return isVarying(condition) ? out_.CreateAnd(condition, mask()) : condition;
}

Reg Gang::compare(CmpInst::Predicate predicate, Reg left, Reg right) {
  if (!isVarying(left) && !isVarying(right)) return out_.CreateCmp(predicate, left, right);
  Reg holds = out_.CreateSExt(out_.CreateCmp(predicate, spread(left), spread(right)), type(out_.truth));
  if (isa_.maskRegisters || llvm::isa<llvm::Constant>(holds)) return holds;
  // The fence costs no instruction, and keeps LLVM from narrowing the words back to bits.
  return out_.asInteger(out_.CreateArithmeticFence(out_.asReal(holds), type(out_.real)));
}

Reg Gang::test(Reg condition) {
  return condition->getType()->getScalarType() == out_.truth ? condition : out_.CreateIsNeg(condition);
}

Reg Gang::select(Reg condition, Reg yes, Reg no) {
  if (!isVarying(condition) && !isVarying(yes) && !isVarying(no))
    return out_.CreateSelect(condition, yes, no);
  return out_.CreateSelect(test(condition), spread(yes), spread(no));
}

Reg Gang::part(Reg vector, unsigned index) {
  return out_.CreateShuffleVector(vector,
                                  llvm::createSequentialMask(index * isa_.vectorLanes, isa_.vectorLanes, 0));
}

Reg Gang::any(Reg condition) {
  if (!isVarying(condition)) return condition;
  if (isa_.maskRegisters) return out_.CreateIsNotNull(bits(condition));
  Reg merged = part(condition, 0);
  for (unsigned i = 1; i < width_ / isa_.vectorLanes; ++i) merged = out_.CreateOr(merged, part(condition, i));
  return out_.CreateIsNotNull(out_.CreateBitCast(test(merged), out_.getIntNTy(isa_.vectorLanes)));
}

Reg Gang::bits(Reg condition) {
  if (isVarying(condition)) condition = out_.CreateBitCast(test(condition), out_.getIntNTy(width_));
  return out_.CreateZExt(condition, out_.integer);
}

// Each half of the int is exact as the mantissa of a real, so only the last addition rounds.
Reg Gang::toReal(Reg integer) {
  if (!isVarying(integer) || isa_.maskRegisters)
    return out_.CreateSIToFP(integer, integer->getType()->getWithNewType(out_.real));
  Reg low = out_.asReal(out_.CreateOr(out_.CreateAnd(integer, 0xFFFFFFFF), 0x4330000000000000));
  Reg high = out_.asReal(out_.CreateXor(out_.CreateLShr(integer, 32), 0x4530000080000000));
  return out_.CreateFAdd(out_.CreateFSub(high, Writer::realLike(high, 0x1p84 + 0x1p63 + 0x1p52)), low);
}

Reg Gang::truncate(Reg real) {
  if (!isVarying(real) || isa_.maskRegisters || !isa_.rounds)
    return out_.CreateFreeze(out_.CreateFPToSI(real, real->getType()->getWithNewType(out_.integer)));
  const auto number = [&](double value) { return Writer::realLike(real, value); };
  Reg whole = out_.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, real);
  Reg high = out_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, out_.CreateFMul(whole, number(0x1p-32)));
  Reg low = out_.CreateFSub(whole, out_.CreateFMul(high, number(0x1p32)));
  return out_.CreateOr(out_.CreateShl(out_.asInteger(out_.CreateFAdd(high, number(0x1.8p52))), 32),
                       out_.CreateAnd(out_.asInteger(out_.CreateFAdd(low, number(0x1p52))), 0xFFFFFFFF));
}

Reg Gang::math(llvm::StringRef name, const Regs& arguments) {
  if (!isVarying(arguments[0])) return out_.callPure(name, arguments);
  const std::string variant = format("_ZGV{}N{}{}_{}", isa_.mathLetter, isa_.vectorLanes,
                                     std::string(arguments.size(), 'v'), name.str());
  // Whatever an inactive lane holds could send libmvec down its slow path.
  Regs harmless;
  for (Reg argument : arguments) harmless.push_back(blend(argument, Writer::realLike(argument, 0.5)));
  Regs results;
  for (unsigned i = 0; i < width_ / isa_.vectorLanes; ++i) {
    Regs parts;
    for (Reg argument : harmless) parts.push_back(part(argument, i));
    results.push_back(out_.callPure(variant, parts));
  }
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(out_, results);
}

Regs Gang::eachLane(Reg lanes, const Items& items, llvm::function_ref<void(Regs&)> body) {
  Regs scalars;
  for (const Item& item : items) scalars.push_back(item.value);
  if (!isVarying(lanes)) {
    body(scalars);
    return scalars;
  }
  const unsigned width = width_;
  Reg buffer = spilled_.words(out_, items.size() * width);
  const auto row = [&](size_t i) { return out_.word(buffer, i * width); };
  for (size_t i = 0; i < items.size(); ++i)
    if (isVarying(items[i].value)) spill(items[i], row(i));
  llvm::AllocaInst* pending = out_.variable(out_.integer);
  out_.CreateStore(bits(lanes), pending);
  llvm::BasicBlock* loop = out_.newBlock();
  out_.CreateBr(loop);

  out_.SetInsertPoint(loop);
  Reg left = out_.get(pending);
  Reg lane = out_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, out_.getTrue());
  for (size_t i = 0; i < items.size(); ++i)
    if (isVarying(items[i].value))
      scalars[i] = out_.load(items[i].element, out_.word(row(i), lane), Memory::Stack);
  const Regs before = scalars;
  Reg firstSlot = std::exchange(
      slot_, isVarying(slot_) ? out_.CreateExtractElement(slot_, lane) : out_.CreateAdd(slot_, lane));
  width_ = 1;
  body(scalars);
  width_ = width;
  slot_ = firstSlot;
  for (size_t i = 0; i < items.size(); ++i)
    if (isVarying(items[i].value) && scalars[i] != before[i])
      out_.store(scalars[i], out_.word(row(i), lane), Memory::Stack);
  left = out_.CreateAnd(left, out_.CreateSub(left, out_.getInt64(1)));
  out_.CreateStore(left, pending);
  llvm::BasicBlock* done = out_.newBlock();
  out_.CreateCondBr(out_.CreateIsNotNull(left), loop, done);

  out_.SetInsertPoint(done);
  for (size_t i = 0; i < items.size(); ++i)
    if (isVarying(items[i].value))
      scalars[i] =
          scalars[i] == before[i] ? items[i].value : loadWords(items[i].element, row(i), Memory::Stack);
  return scalars;
}

Regs Gang::repair(Reg condition, const Items& items, llvm::function_ref<void(Regs&)> body) {
  Regs usual;
  for (const Item& item : items) usual.push_back(item.value);
  Reg lanes = active(condition);
  return out_.rarely(any(lanes), usual, [&] { return eachLane(lanes, items, body); });
}

}  // namespace shoal::codegen
