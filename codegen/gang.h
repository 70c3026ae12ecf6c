// The lanes that run together: the one place that knows the width, and how a mask is held.
//
// A uniform value is a scalar and a varying one a vector, except at width 1, where everything is a scalar and
// the mask is the constant true. Most functions here accept both, so that one piece of generator serves every
// width. An *element* type is that of one lane: bool, int, real or pointer.
//
// Without mask registers a varying bool is a vector of words that are 0 or -1, since LLVM packs and unpacks a
// vector of bits wherever one crosses a block. `and`, `or`, `xor` and `not` work on either form.
#pragma once

#include "codegen/machine.h"
#include "codegen/writer.h"

namespace shoal::codegen {

struct Item {
  Reg value;
  llvm::Type* element;
};
using Items = llvm::SmallVector<Item, 4>;

class Gang {
 public:
  Gang(Writer& writer, const Isa& isa, bool vector);

  static llvm::Type* varyingType(const Isa& isa, llvm::Type* element);
  static bool isVarying(Reg value) { return value->getType()->isVectorTy(); }

  bool isVector() const { return width_ > 1; }
  unsigned width() const { return width_; }
  llvm::Type* type(llvm::Type* element) const { return isVector() ? varyingType(isa_, element) : element; }
  Reg zero(llvm::Type* element) const { return llvm::Constant::getNullValue(type(element)); }
  Reg spread(Reg value);

  // ---- Which particles ----
  Reg firstSlot() const { return slot_; }  // or in a stage, whose particles are no neighbours, each lane's
  void setFirstSlot(Reg slot) { slot_ = slot; }
  Reg slots();
  Reg laneNumbers();  // 0, 1, 2, ...

  // ---- Masks. At least one lane is active, except in code that runsUnguarded. ----
  Reg mask();
  void setMask(Reg mask);
  Reg active(Reg condition);  // a uniform condition stays as it is
  Reg compare(llvm::CmpInst::Predicate predicate, Reg left, Reg right);
  Reg select(Reg condition, Reg yes, Reg no);
  Reg blend(Reg updated, Reg old) { return isVector() ? select(mask(), updated, old) : updated; }
  Reg any(Reg condition);
  Reg bits(Reg condition);  // one for each lane

  // ---- Memory ----
  void spill(const Item& item, Reg words);                    // one word if it is uniform
  Reg load(llvm::Type* element, Reg address, Memory memory);  // inactive lanes touch nothing of the model's
  Reg loadWords(llvm::Type* element, Reg address, Memory memory);  // consecutive ones
  Reg loadColumn(llvm::Type* element, Reg data);
  void storeColumn(const Item& item, Reg data);        // in every lane, if they are neighbours
  void scatterColumn(const Item& item, Reg data);      // in the active lanes, each to its own column
  std::pair<Reg, Reg> loadPair(Reg reals, Reg index);  // at index and index + 1, valid in every lane
  // Each lane's items as consecutive words on the stack, from its own offset, which is valid in every lane.
  Regs loadRecords(const Items& items, Reg base, Reg offsets);
  void storeRecords(const Items& items, Reg base, Reg offsets);
  // Writes each item's active lanes side by side, in a row of the stack that a gang may overrun. Gives how
  // many.
  Reg compress(const Items& items, Reg firstRow, size_t stride);

  // ---- Arithmetic that the instruction set may lack ----
  Reg toReal(Reg integer);
  Reg truncate(Reg real);
  Reg math(llvm::StringRef name, const Regs& arguments);

  // Runs `body` at width 1 for each of `lanes`, of which there is at least one. It gets that lane's scalars,
  // and may replace them. Gives the items with those replacements; for a uniform one, the last lane's.
  Regs eachLane(Reg lanes, const Items& items, llvm::function_ref<void(Regs&)> body);
  // The same for the active lanes in which a condition holds, which is rarely any.
  Regs repair(Reg condition, const Items& items, llvm::function_ref<void(Regs&)> body);

 private:
  Reg test(Reg condition);  // as a vector of bits
  Reg toWords(const Item& item);
  Reg compressed(Reg words, Reg lanes);  // one register, with its active lanes first
  Reg part(Reg vector, unsigned index);  // one register of it

  Writer& out_;
  const Isa& isa_;
  unsigned width_;
  llvm::AllocaInst* mask_ = nullptr;
  Reg slot_ = nullptr;
  Scratch spilled_;
};

}  // namespace shoal::codegen
