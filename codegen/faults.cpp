// Run-time errors: their places, and the cold paths that raise them.
#include "codegen/emitter.h"
#include "rt/faults/escape.h"
#include "rt/faults/message.h"

namespace shoal::codegen {

void Emitter::endWith(llvm::CallInst* call) {
  call->setDoesNotReturn();
  call->addFnAttr(llvm::Attribute::Cold);
  out_.CreateUnreachable();
}

Reg Emitter::site(const ir::Op& op) { return op.where ? out_.getInt64(op.where.packed()) : callerSite_; }

void Emitter::publishSite(const ir::Op& op) {
  out_.store(site(op), out_.at(lane_, offsetof(rt::Lane, site)), Memory::Lane);
}

// The message is that of the first of the lanes.
void Emitter::raise(const ir::Op& op, Reg lanes, const Items& message) {
  const bool varies = llvm::any_of(message, [](const Item& item) { return Gang::isVarying(item.value); });
  const unsigned width = varies ? gang_.width() : 0;
  Reg spilled = scratch_.words(out_, (1 + message.size()) * std::max(width, 1U));
  if (varies) gang_.spill({lanes, out_.truth}, spilled);
  size_t used = width;
  std::vector<llvm::Constant*> parts;
  for (const Item& item : message) {
    const char kind = item.element == out_.truth     ? 'b'
                      : item.element == out_.integer ? 'i'
                      : item.element == out_.real    ? 'r'
                                                     : 's';
    const auto source = Gang::isVarying(item.value)                            ? rt::MessagePart::Varying
                        : llvm::isa<llvm::Constant>(item.value) && kind != 'b' ? rt::MessagePart::Constant
                                                                               : rt::MessagePart::Uniform;
    Reg constant = source == rt::MessagePart::Constant ? item.value : out_.getInt64(0);
    parts.push_back(llvm::ConstantStruct::getAnon(
        {llvm::cast<llvm::Constant>(constant), out_.getInt8(kind), out_.getInt8(source)}));
    if (source == rt::MessagePart::Constant) continue;
    gang_.spill(item, out_.word(spilled, used));
    used += source == rt::MessagePart::Varying ? width : 1;
  }
  if (!op.where) publishSite(op);
  Reg table = unit_.record({unit_.record(parts), out_.getInt64(op.where.packed()),
                            out_.getInt32(parts.size()), out_.getInt32(width)});
  endWith(SHOAL_RUNTIME(out_, shoal_fail, lane_, table, spilled));
}

void Emitter::check(const ir::Op& op, Reg failed, const Items& message) {
  Reg lanes = gang_.active(failed);
  out_.rarely(gang_.any(lanes), {}, [&] {
    raise(op, lanes, message);
    return Regs{};
  });
}

void Emitter::checkStack(size_t wanted) {
  Reg limit = out_.at(laneField(offsetof(rt::Lane, stackLimit), out_.pointer), wanted);
  out_.rarely(out_.CreateICmpULT(out_.CreateStackSave(), limit), {}, [&] {
    endWith(SHOAL_RUNTIME(out_, shoal_escape_recursion, callerSite_));
    return Regs{};
  });
}

}  // namespace shoal::codegen
