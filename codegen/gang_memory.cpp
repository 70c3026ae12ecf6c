// How a gang's lanes reach memory: side by side, scattered, or packed together.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include "codegen/gang.h"

namespace shoal::codegen {

using llvm::CmpInst;

void Gang::spill(const Item& item, Reg words) {
  out_.store(isVarying(item.value) ? toWords(item) : item.value, words, Memory::Stack);
}

Reg Gang::toWords(const Item& item) {
  if (item.element != out_.truth) return item.value;
  return isa_.maskRegisters ? out_.CreateZExt(item.value, type(out_.integer))
                            : out_.CreateLShr(item.value, 63);
}

Reg Gang::loadWords(llvm::Type* element, Reg address, Memory memory) {
  if (element != out_.truth || !isVector()) return out_.load(type(element), address, memory);
  return compare(CmpInst::ICMP_NE, out_.load(type(out_.integer), address, memory), zero(out_.integer));
}

Reg Gang::load(llvm::Type* element, Reg address, Memory memory) {
  if (!isVarying(address)) return out_.load(element, address, memory);
  if (element == out_.truth)
    return compare(CmpInst::ICMP_NE, load(out_.integer, address, memory), zero(out_.integer));
  const llvm::Align alignment(element == out_.half ? 4 : 8);
  // Without mask registers a masked gather is a branch for each lane, so inactive lanes read the Lane
  // instead.
  llvm::CallInst* gather =
      isa_.maskRegisters
          ? out_.CreateMaskedGather(type(element), address, alignment, mask(), zero(element))
          : out_.CreateMaskedGather(type(element), blend(address, out_.function()->getArg(0)), alignment);
  out_.tag(gather, memory);
  return gather;
}

Reg Gang::loadColumn(llvm::Type* element, Reg data) {
  if (isVarying(data) || isVarying(slot_)) return load(element, out_.word(data, slots()), Memory::Column);
  return loadWords(element, out_.word(data, slot_), Memory::Column);
}

void Gang::storeColumn(const Item& item, Reg data) {
  if (isVarying(slot_)) return scatterColumn(item, data);
  Reg words = isVector() ? toWords({spread(item.value), item.element}) : item.value;
  out_.store(words, out_.word(data, slot_), Memory::Column);
}

void Gang::scatterColumn(const Item& item, Reg data) {
  Reg words = toWords({spread(item.value), item.element});
  Reg address = out_.word(data, slots());
  // As with a gather, inactive lanes are sent somewhere harmless.
  out_.tag(isa_.maskRegisters
               ? out_.CreateMaskedScatter(words, address, llvm::Align(8), mask())
               : out_.CreateMaskedScatter(words, blend(address, spilled_.words(out_, 1)), llvm::Align(8)),
           Memory::Column);
}

std::pair<Reg, Reg> Gang::loadPair(Reg reals, Reg index) {
  if (!isVarying(index)) {
    Reg address = out_.word(reals, index);
    return {load(out_.real, address, Memory::Global), load(out_.real, out_.word(address, 1), Memory::Global)};
  }
  // One load for each lane, and then a transpose, beats two gathers.
  std::array<Regs, 2> pairs;
  llvm::SmallVector<int> low;
  llvm::SmallVector<int> high;
  for (unsigned lane = 0; lane < width_; ++lane) {
    Reg address = out_.word(reals, out_.CreateExtractElement(index, lane));
    pairs[lane % 2].push_back(out_.load(llvm::FixedVectorType::get(out_.real, 2), address, Memory::Global));
    low.push_back(int(lane % 2 * width_ + lane / 2 * 2));
    high.push_back(low.back() + 1);
  }
  Reg even = llvm::concatenateVectors(out_, pairs[0]);
  Reg odd = llvm::concatenateVectors(out_, pairs[1]);
  return {out_.CreateShuffleVector(even, odd, low), out_.CreateShuffleVector(even, odd, high)};
}

Regs Gang::loadRecords(const Items& items, Reg base, Reg offsets) {
  Regs addresses;
  for (unsigned lane = 0; lane < width_; ++lane)
    addresses.push_back(out_.word(base, out_.CreateExtractElement(offsets, lane)));
  Regs values;
  for (const Item& item : items) {
    llvm::Type* stored = item.element == out_.truth ? out_.integer : item.element;
    Reg words = llvm::PoisonValue::get(type(stored));
    for (unsigned lane = 0; lane < width_; ++lane)
      words = out_.CreateInsertElement(
          words, out_.load(stored, out_.word(addresses[lane], values.size()), Memory::Stack), lane);
    values.push_back(stored == item.element ? words : compare(CmpInst::ICMP_NE, words, zero(stored)));
  }
  return values;
}

void Gang::storeRecords(const Items& items, Reg base, Reg offsets) {
  for (unsigned lane = 0; lane < width_; ++lane) {
    Reg address = out_.word(base, out_.CreateExtractElement(offsets, lane));
    for (size_t i = 0; i < items.size(); ++i) {
      Reg value = items[i].value;
      out_.store(isVarying(value) ? out_.CreateExtractElement(toWords(items[i]), lane) : value,
                 out_.word(address, i), Memory::Stack);
    }
  }
}

Reg Gang::compressed(Reg words, Reg lanes) {
  llvm::Type* given = words->getType();
  if (isa_.maskRegisters)
    return out_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_compress, {given}, {words, words, lanes});
  if (isa_.vectorLanes == 2)
    return out_.CreateSelect(lanes, words, out_.CreateShuffleVector(words, llvm::ArrayRef{1, 1}));

  // For each set of four lanes, the order of their halves.
  std::vector<uint32_t> orders;
  for (uint32_t set = 0; set < 16; ++set) {
    for (uint32_t half = 0; half < 8; ++half)
      if ((set >> half / 2 & 1) != 0) orders.push_back(half);
    orders.resize((set + 1) * 8, 0);
    for (uint32_t odd = set * 8 + 1; odd < orders.size(); odd += 2) orders[odd] |= 1;
  }
  llvm::Module& module = *out_.function()->getParent();
  llvm::Constant* table = llvm::ConstantDataArray::get(out_.getContext(), orders);
  Reg global = module.getOrInsertGlobal("lane.orders", table->getType(), [&] {
    auto* made = new llvm::GlobalVariable(module, table->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                          table, "lane.orders");
    made->setAlignment(llvm::Align(32));
    return made;
  });
  auto* halves = llvm::FixedVectorType::get(out_.half, 8);
  Reg set = out_.CreateZExt(out_.CreateBitCast(lanes, out_.getIntNTy(4)), out_.integer);
  Reg order = out_.load(halves, out_.CreateGEP(halves, global, set), Memory::Global);
  return out_.CreateBitCast(
      out_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {out_.CreateBitCast(words, halves), order}),
      given);
}

Reg Gang::compress(const Items& items, Reg firstRow, size_t stride) {
  Reg count = out_.getInt64(0);
  for (unsigned index = 0; index < width_ / isa_.vectorLanes; ++index) {
    Reg lanes = test(part(mask(), index));
    Reg to = out_.word(firstRow, count);
    for (size_t i = 0; i < items.size(); ++i) {
      Reg words = part(toWords({spread(items[i].value), items[i].element}), index);
      if (items[i].element == out_.pointer)
        words = out_.CreatePtrToInt(words, words->getType()->getWithNewType(out_.integer));
      out_.store(isVarying(items[i].value) ? compressed(words, lanes) : words, out_.word(to, i * stride),
                 Memory::Stack);
    }
    Reg set = out_.CreateZExt(out_.CreateBitCast(lanes, out_.getIntNTy(isa_.vectorLanes)), out_.integer);
    count = out_.CreateAdd(count, out_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, set));
  }
  return count;
}

}  // namespace shoal::codegen
