// The state of the running particles: their random streams, weights and variables.
#include <bit>
#include <cmath>

#include "codegen/emitter.h"
#include "rt/random/ziggurat.h"

namespace shoal::codegen {

using ir::Code;
using llvm::CmpInst;

Regs Emitter::particle(const ir::Op& op, const Regs& in) {
  switch (op.code) {
    case Code::Weigh: weigh(op, coerce(in[0], gang_.type(out_.real))); return {};
    case Code::Printing:
      return {gang_.compare(CmpInst::ICMP_EQ, gang_.slots(),
                            laneField(offsetof(rt::Lane, printing), out_.integer))};
    case Code::Enumerating: return {laneField(offsetof(rt::Lane, enumerating), out_.truth)};
    case Code::Depth: return {laneField(offsetof(rt::Lane, depth), out_.integer)};
    case Code::RandomBits: return {randomBits()};
    case Code::RandomUniform: return {unitInterval(randomBits())};
    case Code::RandomNormal:
    case Code::RandomExponential: return {ziggurat(op.code == Code::RandomNormal)};
    default: return particleVariable(op, in);
  }
}

Reg Emitter::laneField(size_t offset, llvm::Type* type) {
  return out_.load(type, out_.at(lane_, offset), Memory::Lane);
}

// A gang's state is laid out as the start of a Lane is, with vectors for words.
Emitter::State Emitter::stateAt(Reg base) {
  static_assert(offsetof(rt::Lane, random) == 0 && offsetof(rt::Lane, logWeight) == sizeof(rt::Word));
  return {base, out_.word(base, gang_.width())};
}

void Emitter::copyState(const State& from, const State& to, uint32_t touches) {
  if (isHost()) return;
  if ((touches & kStream) != 0)
    out_.store(out_.load(gang_.type(out_.integer), from.stream, Memory::Lane), to.stream, Memory::Lane);
  if ((touches & kWeight) != 0)
    out_.store(out_.load(gang_.type(out_.real), from.weight, Memory::Lane), to.weight, Memory::Lane);
}

Reg Emitter::isAlive(Reg weight) {
  return gang_.compare(CmpInst::FCMP_OGT, weight, Writer::realLike(weight, -HUGE_VAL));
}

// rt::mix of the next state.
Reg Emitter::randomBits() {
  Reg old = out_.CreateLoad(gang_.type(out_.integer), state_.stream);
  Reg z = out_.CreateAdd(old, Writer::like(old, int64_t(rt::kDrawStride)));
  // Outside all varying control a kernel's inactive lanes are dead, and their streams do not matter.
  const bool othersDead = source_.role == ir::Function::Role::Kernel && !innermostGathering();
  out_.CreateStore(othersDead ? z : gang_.blend(z, old), state_.stream);
  const auto fold = [&](Reg x, int shift) { return out_.CreateXor(x, out_.CreateLShr(x, shift)); };
  z = out_.CreateMul(fold(z, 30), Writer::like(z, int64_t(rt::kMixFirst)));
  z = out_.CreateMul(fold(z, 27), Writer::like(z, int64_t(rt::kMixSecond)));
  return fold(z, 31);
}

// A real in [lowest, 2 lowest), for a power of two, from the top 52 bits.
Reg Emitter::mantissa(Reg bits, double lowest) {
  return out_.asReal(out_.CreateOr(out_.CreateLShr(bits, 12), std::bit_cast<uint64_t>(lowest)));
}

// The midpoints of 2^52 equal intervals. The subtraction is exact.
Reg Emitter::unitInterval(Reg bits) {
  Reg shifted = mantissa(bits, 1);
  return out_.CreateFSub(shifted, Writer::realLike(shifted, 1 - 0x1p-53));
}

// The first attempt of rt/random/ziggurat.h, for a normal or else an exponential.
Reg Emitter::ziggurat(bool normal) {
  Reg bits = randomBits();
  Reg widths = out_.function()->getParent()->getOrInsertGlobal(
      normal ? "shoal_normal_widths" : "shoal_exponential_widths", out_.real);
  const auto [width, above] = gang_.loadPair(widths, out_.CreateAnd(bits, rt::kLayers - 1));
  Reg across = normal ? out_.CreateFSub(mantissa(bits, 2), Writer::realLike(width, 3)) : unitInterval(bits);
  Reg x = out_.CreateFMul(across, width);
  Reg unsure = gang_.active(gang_.compare(CmpInst::FCMP_OGE, normal ? out_.magnitude(x) : x, above));
  return out_.rarely(gang_.any(unsure), {x}, [&] {
    const State spilled = stateAt(pack({}, 2 * gang_.width()));
    out_.store(out_.CreateLoad(bits->getType(), state_.stream), spilled.stream, Memory::Stack);
    out_.store(x, spilled.weight, Memory::Stack);
    SHOAL_RUNTIME(out_, shoal_ziggurat_rest, normal, gang_.bits(unsure), spilled.stream, spilled.weight);
    out_.CreateStore(out_.load(bits->getType(), spilled.stream, Memory::Stack), state_.stream);
    return Regs{out_.load(x->getType(), spilled.weight, Memory::Stack)};
  })[0];
}

void Emitter::weigh(const ir::Op& op, Reg amount) {
  Reg old = weight();
  Reg sum = out_.CreateFAdd(old, amount);
  Reg infinity = Writer::realLike(sum, HUGE_VAL);
  out_.CreateStore(gang_.blend(sum, old), state_.weight);
  if (!vector_) {  // the host, or the one particle of a chain
    Reg harshest = laneField(offsetof(rt::Lane, harshest), out_.real);
    out_.store(out_.CreateSelect(out_.CreateFCmpOLT(amount, harshest), amount, harshest),
               out_.at(lane_, offsetof(rt::Lane, harshest)), Memory::Lane);
  }
  Reg unusual = gang_.active(gang_.compare(CmpInst::FCMP_UGE, out_.magnitude(sum), infinity));
  out_.rarely(gang_.any(unusual), {}, [&] {
    Reg message = gang_.select(gang_.compare(CmpInst::FCMP_UNO, sum, sum),
                               unit_.string("the log weight is NaN"), unit_.string("the log weight is +inf"));
    check(op, gang_.compare(CmpInst::FCMP_UGE, sum, infinity), {{message, out_.pointer}});
    Reg latest = out_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, site(op),
                                            laneField(offsetof(rt::Lane, death), out_.integer));
    out_.store(latest, out_.at(lane_, offsetof(rt::Lane, death)), Memory::Lane);
    return Regs{};
  });
}

Regs Emitter::particleVariable(const ir::Op& op, const Regs& in) {
  const ir::Type type = op.code == Code::SetVariable ? op.operands[0]->type : op.result()->type;
  llvm::Type* element = unit_.elementType(type);
  Reg table = laneField(offsetof(rt::Lane, variables), out_.pointer);
  Reg entry = out_.word(table, op.integer);
  if (in.size() > (op.code == Code::SetVariable ? 1 : 0)) entry = out_.word(entry, in.back());
  Reg column = gang_.load(out_.pointer, entry, Memory::Header);
  if (op.code == Code::SetVariable && Gang::isVarying(column)) {
    gang_.scatterColumn({in[0], element}, column);
    return {};
  }
  Reg old = gang_.loadColumn(element, column);
  if (op.code == Code::GetVariable) return {old};
  gang_.storeColumn({gang_.blend(in.empty() ? gang_.zero(element) : in[0], old), element}, column);
  if (op.code == Code::TakeVariable) return {old};
  if (type->isReference()) release(old);
  return {};
}

}  // namespace shoal::codegen
