// Operations on bools, ints and reals. Nothing here is contracted or reordered, so every width rounds alike,
// apart from the last bits of the elementary functions.
#include <llvm/IR/Intrinsics.h>

#include "codegen/emitter.h"

namespace shoal::codegen {

using ir::Code;
using llvm::CmpInst;
namespace intrinsic = llvm::Intrinsic;

namespace {

constexpr const char* kOverflow = "integer overflow: ";

// Whether an operand lies outside the 32-bit ints, within which vector multiplication and division are exact.
Reg eitherIsLarge(Writer& out, Gang& gang, Reg left, Reg right) {
  Reg bias = Writer::like(left, int64_t{1} << 31);
  Reg both = out.CreateOr(out.CreateAdd(left, bias), out.CreateAdd(right, bias));
  return gang.compare(CmpInst::ICMP_SGT, out.CreateLShr(both, 32), out.getInt64(0));
}

}  // namespace

Reg Emitter::arithmetic(const ir::Op& op, Regs in) {
  if (op.code == Code::Select) return gang_.select(in[0], in[1], in[2]);
  if (llvm::any_of(in, Gang::isVarying))
    for (Reg& operand : in) operand = gang_.spread(operand);
  switch (op.code) {
    case Code::And: return out_.CreateAnd(in[0], in[1]);
    case Code::Or: return out_.CreateOr(in[0], in[1]);
    case Code::Xor: return out_.CreateXor(in[0], in[1]);
    case Code::Not: return out_.CreateNot(in[0]);
    case Code::Eq:
    case Code::Ne:
    case Code::Lt:
    case Code::Le: return comparison(op, in);
    default:
      return op.operands[0]->type->kind == ir::TypeInfo::Real ? realArithmetic(op, in)
                                                              : integerArithmetic(op, in);
  }
}

Reg Emitter::comparison(const ir::Op& op, const Regs& in) {
  if (op.operands[0]->type->kind == ir::TypeInfo::Bool) {
    Reg differ = out_.CreateXor(in[0], in[1]);
    return op.code == Code::Ne ? differ : out_.CreateNot(differ);
  }
  const auto compare = [&](CmpInst::Predicate reals, CmpInst::Predicate ints) {
    return gang_.compare(op.operands[0]->type->kind == ir::TypeInfo::Real ? reals : ints, in[0], in[1]);
  };
  switch (op.code) {
    case Code::Eq: return compare(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ);
    case Code::Ne: return compare(CmpInst::FCMP_UNE, CmpInst::ICMP_NE);
    case Code::Lt: return compare(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT);
    default: return compare(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE);
  }
}

Reg Emitter::realArithmetic(const ir::Op& op, const Regs& in) {
  Reg x = in[0];
  switch (op.code) {
    case Code::Add: return out_.CreateFAdd(x, in[1]);
    case Code::Sub: return out_.CreateFSub(x, in[1]);
    case Code::Mul: return out_.CreateFMul(x, in[1]);
    case Code::Div: return out_.CreateFDiv(x, in[1]);
    case Code::Neg: return out_.CreateFNeg(x);
    case Code::Abs: return out_.magnitude(x);
    case Code::Mod: return realModulo(x, in[1]);
    case Code::Min:
    case Code::Max: {
      // The inner choice is one instruction, which gives its second operand if either is NaN.
      Reg wins = out_.CreateFCmp(op.code == Code::Min ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT, x, in[1]);
      return out_.CreateSelect(out_.CreateFCmpUNO(x, x), x, out_.CreateSelect(wins, x, in[1]));
    }
    case Code::Truncate: return gang_.truncate(x);
    case Code::RealBits: return out_.asInteger(x);
    case Code::Sqrt: return out_.CreateUnaryIntrinsic(intrinsic::sqrt, x);
    case Code::Floor: return out_.CreateUnaryIntrinsic(intrinsic::floor, x);
    case Code::Fma: return out_.CreateIntrinsic(intrinsic::fma, {x->getType()}, in);
    case Code::Lgamma: return out_.callC("lgamma_r", out_.real, {x, pack({}, 1)});  // lgamma writes a global
    default: return gang_.math(ir::info(op.code).name, in);
  }
}

Reg Emitter::realModulo(Reg left, Reg right) {
  Reg remainder = out_.callPure("fmod", {left, right});
  Reg zero = Writer::realLike(left, 0);
  Reg opposed = out_.CreateXor(out_.CreateFCmpOLT(remainder, zero), out_.CreateFCmpOLT(right, zero));
  return out_.CreateSelect(out_.CreateFCmpOEQ(remainder, zero), out_.CreateCopySign(zero, right),
                           out_.CreateSelect(opposed, out_.CreateFAdd(remainder, right), remainder));
}

Reg Emitter::integerArithmetic(const ir::Op& op, const Regs& in) {
  Reg x = in[0];
  switch (op.code) {
    case Code::Add:
    case Code::Sub: return checkedSum(op, x, in[1]);
    case Code::Mul: return checkedProduct(op, x, in[1]);
    case Code::FloorDiv:
    case Code::Mod: return flooredDivision(op, x, in[1]);
    case Code::Neg:
    case Code::Abs:
      check(op, gang_.compare(CmpInst::ICMP_EQ, x, Writer::like(x, INT64_MIN)),
            {text(std::string(kOverflow) + (op.code == Code::Neg ? "-(" : "abs(") +
                  std::to_string(INT64_MIN) + ")")});
      if (op.code == Code::Neg) return out_.CreateNeg(x);
      return out_.CreateBinaryIntrinsic(intrinsic::abs, x, out_.getFalse());
    case Code::Min: return out_.CreateBinaryIntrinsic(intrinsic::smin, x, in[1]);
    case Code::Max: return out_.CreateBinaryIntrinsic(intrinsic::smax, x, in[1]);
    case Code::WrapAdd: return out_.CreateAdd(x, in[1]);
    case Code::WrapMul: return out_.CreateMul(x, in[1]);
    case Code::ShiftLeft: return out_.CreateShl(x, out_.CreateAnd(in[1], 63));
    case Code::ShiftRight: return out_.CreateLShr(x, out_.CreateAnd(in[1], 63));
    case Code::CountBits: return out_.CreateUnaryIntrinsic(intrinsic::ctpop, x);
    case Code::ToReal: return gang_.toReal(x);
    default: return out_.asReal(x);
  }
}

Reg Emitter::checkedSum(const ir::Op& op, Reg left, Reg right) {
  const bool adds = op.code == Code::Add;
  Reg result = nullptr;
  Reg overflows = nullptr;
  if (Gang::isVarying(left)) {
    // Warren, Hacker's Delight, section 2-13.
    result = adds ? out_.CreateAdd(left, right) : out_.CreateSub(left, right);
    Reg signs = out_.CreateAnd(out_.CreateXor(left, result), out_.CreateXor(right, adds ? result : left));
    overflows = gang_.compare(CmpInst::ICMP_SLT, signs, out_.getInt64(0));
  } else {
    Reg pair = out_.CreateBinaryIntrinsic(
        adds ? intrinsic::sadd_with_overflow : intrinsic::ssub_with_overflow, left, right);
    result = out_.CreateExtractValue(pair, 0);
    overflows = out_.CreateExtractValue(pair, 1);
  }
  check(op, overflows,
        {text(kOverflow), {left, out_.integer}, text(adds ? " + " : " - "), {right, out_.integer}});
  return result;
}

// `fast`, except in the lanes where it may be wrong, which do the operation as scalars.
Reg Emitter::unlessLarge(const ir::Op& op, Reg fast, Reg large, Reg left, Reg right) {
  return gang_.repair(large, {{fast, out_.integer}, {left, out_.integer}, {right, out_.integer}},
                      [&](Regs& lane) { lane[0] = integerArithmetic(op, {lane[1], lane[2]}); })[0];
}

Reg Emitter::checkedProduct(const ir::Op& op, Reg left, Reg right) {
  if (Gang::isVarying(left)) {
    const auto low = [&](Reg x) { return out_.CreateAShr(out_.CreateShl(x, 32), 32); };
    return unlessLarge(op, out_.CreateMul(low(left), low(right)), eitherIsLarge(out_, gang_, left, right),
                       left, right);
  }
  Reg pair = out_.CreateBinaryIntrinsic(intrinsic::smul_with_overflow, left, right);
  check(op, out_.CreateExtractValue(pair, 1),
        {text(kOverflow), {left, out_.integer}, text(" * "), {right, out_.integer}});
  return out_.CreateExtractValue(pair, 0);
}

Reg Emitter::flooredDivision(const ir::Op& op, Reg left, Reg right) {
  const bool quotient = op.code == Code::FloorDiv;
  Reg zero = Writer::like(left, 0);
  Reg byZero = gang_.compare(CmpInst::ICMP_EQ, right, zero);
  if (Gang::isVarying(left)) {
    Reg ratio = out_.CreateFDiv(gang_.toReal(left), gang_.toReal(right));
    Reg fast = gang_.truncate(out_.CreateUnaryIntrinsic(intrinsic::floor, ratio));
    if (!quotient) fast = out_.CreateSub(left, out_.CreateMul(fast, right));
    return unlessLarge(op, fast, out_.CreateOr(byZero, eitherIsLarge(out_, gang_, left, right)), left, right);
  }
  check(op, byZero, {text("division by zero")});
  // The least int over -1 traps, for the remainder too.
  Reg wraps = out_.CreateAnd(out_.CreateICmpEQ(right, Writer::like(left, -1)),
                             out_.CreateICmpEQ(left, Writer::like(left, INT64_MIN)));
  if (quotient)
    check(op, wraps, {text(std::string(kOverflow) + "div(" + std::to_string(INT64_MIN) + ", -1)")});
  else
    left = out_.CreateSelect(wraps, zero, left);
  Reg remainder = out_.CreateSRem(left, right);
  Reg opposed =
      out_.CreateAnd(out_.CreateIsNotNull(remainder), out_.CreateIsNeg(out_.CreateXor(remainder, right)));
  if (quotient) return out_.CreateSub(out_.CreateSDiv(left, right), out_.CreateZExt(opposed, out_.integer));
  return out_.CreateAdd(remainder, out_.CreateSelect(opposed, right, zero));
}

}  // namespace shoal::codegen
