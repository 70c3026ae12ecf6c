// Run-time errors: their places, and the cold paths that raise them.
#include "codegen/emitter.h"
#include "rt/recursion/escape.h"

namespace shoal::codegen {
namespace {

void endWith(Writer& out, llvm::CallInst* call) {
  call->setDoesNotReturn();
  call->addFnAttr(llvm::Attribute::Cold);
  out.CreateUnreachable();
}

}  // namespace

Reg Emitter::site(const ir::Op& op) { return op.where ? out_.getInt64(op.where.packed()) : callerSite_; }

void Emitter::publishSite(const ir::Op& op) {
  out_.store(site(op), out_.at(lane_, offsetof(rt::Lane, site)), Memory::Lane);
}

// The message is that of the first of the lanes.
void Emitter::raise(const ir::Op& op, Reg lanes, const Items& message) {
  std::string kinds;
  Regs parts;
  for (const Item& item : message) {
    kinds += item.element == out_.truth     ? 'b'
             : item.element == out_.integer ? 'i'
             : item.element == out_.real    ? 'r'
                                            : 's';
    parts.push_back(gang_.first(lanes, item));
  }
  endWith(out_, SHOAL_RUNTIME(out_, shoal_raise, lane_, site(op), unit_.cString(kinds), pack(parts)));
}

void Emitter::check(const ir::Op& op, Reg failed, const Items& message) {
  Reg lanes = gang_.active(failed);
  out_.rarely(gang_.any(lanes), {}, [&] {
    raise(op, lanes, message);
    return Regs{};
  });
}

void Emitter::checkStack() {
  Reg limit = laneField(offsetof(rt::Lane, stackLimit), out_.pointer);
  out_.rarely(out_.CreateICmpULT(out_.CreateStackSave(), limit), {}, [&] {
    endWith(out_, SHOAL_RUNTIME(out_, shoal_escape_recursion, callerSite_));
    return Regs{};
  });
}

}  // namespace shoal::codegen
