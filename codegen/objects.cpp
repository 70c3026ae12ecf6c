// Arrays, sums and their counts: the fast paths, in front of the runtime's general ones.
#include "codegen/emitter.h"

// The layouts are those of rt/abi.h, whose objects extend their header by inheritance.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace shoal::codegen {

using ir::Code;
using llvm::CmpInst;

Regs Emitter::object(const ir::Op& op, const Regs& in) {
  switch (op.code) {
    case Code::Length: return {length(op.integer ? orEmpty(in[0]) : in[0])};
    case Code::Load: return loadElement(op, in[0], in[1]);
    case Code::Store:
    case Code::Take: return updateElement(op, in);
    case Code::Push: return {push(op, in)};
    case Code::Pop: publishSite(op); return {SHOAL_RUNTIME(out_, shoal_array_pop, in[0])};
    case Code::Reserve: return {newArray(op, in[0])};
    case Code::ArrayOf: {
      const Layout layout(op.result()->type->element);
      Reg array = newArray(op, out_.getInt64(op.integer));
      out_.store(out_.getInt32(op.integer), out_.at(array, offsetof(rt::Array, used)), Memory::Header);
      for (size_t i = 0; i < in.size(); i += layout.words)
        storeLeaves(out_.word(array, sizeof(rt::Array) / 8 + i), layout,
                    llvm::ArrayRef(in).slice(i, layout.words));
      return {array};
    }

    case Code::Make: {
      if (in.empty()) return {unit_.emptyCase(op.integer)};
      const Layout layout(op.result()->type->cases[op.integer].fields);
      publishSite(op);
      Reg sum = SHOAL_RUNTIME(out_, shoal_sum_new, op.integer, layout.words, layout.references);
      storeLeaves(out_.at(sum, sizeof(rt::Object)), layout, in);
      return {sum};
    }
    case Code::Tag: return {headerField(in[0], offsetof(rt::Object, size))};
    case Code::Fields:
      return loadLeaves(out_.at(in[0], sizeof(rt::Object)),
                        Layout(op.operands[0]->type->cases[op.integer].fields), op.results);

    default:
      for (Reg object : in) op.code == Code::Retain ? retain(object) : release(object);
      return {};
  }
}

Reg Emitter::headerField(Reg object, size_t offset) {
  Reg field = gang_.load(out_.half, out_.at(object, offset), Memory::Header);
  return out_.CreateZExt(field, field->getType()->getWithNewType(out_.integer));
}

Reg Emitter::orEmpty(Reg array) {
  Reg empty = out_.CreateGlobalString(std::string(sizeof(rt::Array), '\0'));
  llvm::cast<llvm::GlobalVariable>(empty)->setAlignment(llvm::Align(alignof(rt::Array)));
  Reg isNull = gang_.compare(llvm::CmpInst::ICMP_EQ, array, llvm::Constant::getNullValue(array->getType()));
  return gang_.select(isNull, empty, array);
}

Reg Emitter::length(Reg array) {
  return out_.CreateAdd(headerField(array, offsetof(rt::Array, start)),
                        headerField(array, offsetof(rt::Array, used)));
}

Reg Emitter::inlineElement(Reg array, Reg position, uint32_t words) {
  return out_.word(out_.at(array, sizeof(rt::Array)),
                   out_.CreateMul(position, Writer::like(position, words)));
}

// The address of an element if it follows the header, and whether it does not. One unsigned comparison covers
// both the bounds and the representation.
std::pair<Reg, Reg> Emitter::locate(Reg array, Reg index, uint32_t words) {
  Reg start = headerField(array, offsetof(rt::Array, start));
  const bool varying = Gang::isVarying(start) || Gang::isVarying(index);
  Reg position =
      varying ? out_.CreateSub(gang_.spread(index), gang_.spread(start)) : out_.CreateSub(index, start);
  return {inlineElement(array, position, words),
          gang_.compare(CmpInst::ICMP_UGE, position, headerField(array, offsetof(rt::Array, used)))};
}

// No other thread can raise a count of 1, and x86 keeps the stores that follow after this load.
Reg Emitter::isShared(Reg array) {
  Reg count = out_.loadAtomic(out_.half, out_.at(array, offsetof(rt::Object, count)),
                              llvm::AtomicOrdering::Unordered);
  return out_.CreateICmpNE(count, out_.getInt32(1));
}

Regs Emitter::loadElement(const ir::Op& op, Reg array, Reg index) {
  const Layout layout(op.operands[0]->type->element);
  const auto [address, elsewhere] = locate(array, index, layout.words);
  Reg words = gang_.repair(
      elsewhere, {{address, out_.pointer}, {array, out_.pointer}, {index, out_.integer}}, [&](Regs& lane) {
        llvm::CallInst* call = SHOAL_RUNTIME(out_, shoal_array_element, lane_, site(op), lane[1], lane[2]);
        call->setOnlyReadsMemory();  // so that a loop reads the array's header once
        lane[0] = call;
      })[0];
  if (isHost() || op.operands[0]->shape != ir::Shape::Columns) return loadLeaves(words, layout, op.results);

  Regs leaves;
  for (const ir::Value* leaf : op.results) {
    Reg stored = gang_.load(out_.pointer, out_.word(words, layout.positions[leaves.size()]), Memory::Element);
    leaves.push_back(leaf->type->isReference() ? stored
                                               : gang_.loadColumn(elementOf(leaf), columnData(stored)));
  }
  return leaves;
}

Reg Emitter::columnData(Reg column) {
  Reg stamp = out_.at(column, offsetof(rt::Column, generation));
  Reg generation = nullptr;
  if (Gang::isVarying(column)) {
    generation = gang_.load(out_.integer, stamp, Memory::Header);
    out_.CreateFence(llvm::AtomicOrdering::Acquire);
  } else {
    generation = out_.loadAtomic(out_.integer, stamp, llvm::AtomicOrdering::Acquire);
  }
  Reg stale =
      gang_.compare(CmpInst::ICMP_NE, generation, laneField(offsetof(rt::Lane, generation), out_.integer));
  Reg data = gang_.load(out_.pointer, out_.at(column, offsetof(rt::Column, data)), Memory::Header);
  return gang_.repair(stale, {{data, out_.pointer}, {column, out_.pointer}}, [&](Regs& lane) {
    lane[0] = SHOAL_RUNTIME(out_, shoal_column_refresh, lane_, lane[1]);
  })[0];
}

Regs Emitter::updateElement(const ir::Op& op, const Regs& in) {
  const Layout layout(op.operands[0]->type->element);
  const auto [address, elsewhere] = locate(in[0], in[1], layout.words);
  const Regs place = out_.rarely(out_.CreateOr(elsewhere, isShared(in[0])), {in[0], address}, [&] {
    publishSite(op);
    Reg element = pack({}, 1);
    Reg array = SHOAL_RUNTIME(out_, shoal_array_update, lane_, site(op), in[0], in[1], element);
    return Regs{array, out_.load(out_.pointer, element, Memory::Stack)};
  });
  Regs results{place[0]};
  if (op.code == Code::Take)
    results.append(loadLeaves(place[1], layout, llvm::ArrayRef(op.results).drop_front()));
  const uint32_t references = op.operands[0]->shape == ir::Shape::Columns ? layout.words : layout.references;
  for (uint32_t i = 0; i < references; ++i) {
    Reg word = out_.word(place[1], i);
    if (op.code == Code::Take)
      out_.store(gang_.zero(out_.pointer), word, Memory::Element);
    else
      release(out_.load(out_.pointer, word, Memory::Element));
  }
  if (op.code == Code::Store) storeLeaves(place[1], layout, llvm::ArrayRef(in).drop_front(2));
  return results;
}

Reg Emitter::push(const ir::Op& op, const Regs& in) {
  const Layout layout(op.operands[0]->type->element);
  Reg used = headerField(in[0], offsetof(rt::Array, used));
  Reg full = out_.CreateICmpUGE(used, headerField(in[0], offsetof(rt::Object, size)));
  Reg slow = out_.CreateOr(full, isShared(in[0]));
  const Regs place = out_.choose(
      slow,
      [&] {
        publishSite(op);
        Reg element = pack({}, 1);
        Reg array = SHOAL_RUNTIME(out_, shoal_array_push, in[0], element);
        return Regs{array, out_.load(out_.pointer, element, Memory::Stack)};
      },
      [&] {
        out_.store(out_.CreateTrunc(out_.CreateAdd(used, out_.getInt64(1)), out_.half),
                   out_.at(in[0], offsetof(rt::Array, used)), Memory::Header);
        return Regs{in[0], inlineElement(in[0], used, layout.words)};
      });
  storeLeaves(place[1], layout, llvm::ArrayRef(in).drop_front());
  return place[0];
}

Reg Emitter::newArray(const ir::Op& op, Reg room) {
  const Layout layout(op.result()->type->element);
  const auto kind =
      op.result()->shape == ir::Shape::Columns ? rt::ObjectKind::ColumnArray : rt::ObjectKind::Array;
  publishSite(op);
  return SHOAL_RUNTIME(out_, shoal_array_new, room, layout.words, layout.references, int(kind));
}

Regs Emitter::loadLeaves(Reg words, const Layout& layout, llvm::ArrayRef<ir::Value*> leaves) {
  Regs values;
  for (const ir::Value* leaf : leaves)
    values.push_back(
        gang_.load(elementOf(leaf), out_.word(words, layout.positions[values.size()]), Memory::Element));
  return values;
}

void Emitter::storeLeaves(Reg words, const Layout& layout, llvm::ArrayRef<Reg> leaves) {
  for (size_t i = 0; i < leaves.size(); ++i)
    out_.store(leaves[i], out_.word(words, layout.positions[i]), Memory::Element);
}

// A constant is null or immortal.
void Emitter::retain(Reg object) {
  if (!llvm::isa<llvm::Constant>(object)) SHOAL_RUNTIME(out_, shoal_retain, object);
}

void Emitter::release(Reg object) {
  if (!llvm::isa<llvm::Constant>(object)) SHOAL_RUNTIME(out_, shoal_release, object);
}

}  // namespace shoal::codegen
