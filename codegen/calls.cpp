// Operations that leave the function: for another one, for the user's C code, or for the runtime.
#include <stdexcept>

#include "codegen/emitter.h"
#include "codegen/externs.h"
#include "support/format.h"

namespace shoal::codegen {

using ir::Code;

// Makes what the callee will touch visible to it, and takes back what it may have changed.
Regs Emitter::callOut(const ir::Op& op, const Regs& in) {
  if (logsGang(op)) return {logGang(op, in[0], in[1])};
  const uint32_t touches = unit_.reach().of(op);
  const bool onGang = op.code == Code::Call && callsGang(op);
  if ((touches & kSite) != 0) publishSite(op);
  if ((touches & kSlot) != 0 && !onGang && !isHost())
    out_.store(gang_.firstSlot(), out_.at(lane_, offsetof(rt::Lane, slot)), Memory::Lane);
  const State home = stateAt(onGang ? gangState_ : lane_);
  copyState(state_, home, touches);
  Regs results = op.code == Code::Call     ? call(op, in)
                 : op.code == Code::Extern ? callExtern(op, in)
                                           : callRuntime(op, in);
  copyState(home, state_, touches);
  return results;
}

bool Emitter::callsGang(const ir::Op& op) const {
  const auto varies = [](const ir::Value* value) { return value->shape == ir::Shape::Varying; };
  if (!gang_.isVector() || !op.callee->vector) return false;
  const uint32_t touches = unit_.reach().of(op);
  // A stage's particles are no neighbours, and may differ where the callee was made for a uniform argument.
  if (Gang::isVarying(gang_.firstSlot()) && (touches & kSlot) != 0) return false;
  for (size_t i = 0; i < op.operands.size(); ++i)
    if (varies(op.operands[i]) && !varies(op.callee->parameters()[i])) return false;
  return llvm::any_of(op.operands, varies) || (touches & kParticleState) != 0;
}

Regs Emitter::call(const ir::Op& op, const Regs& in) {
  const bool onGang = callsGang(op);
  llvm::Function* callee = unit_.function(*op.callee, onGang);
  Regs arguments{lane_};
  Reg slot = Gang::isVarying(gang_.firstSlot()) ? out_.getInt64(0) : gang_.firstSlot();
  if (onGang) arguments.append({gangState_, slot, gang_.mask()});
  for (Reg value : in) arguments.push_back(coerce(value, callee->getArg(arguments.size())->getType()));
  llvm::CallInst* all = out_.CreateCall(callee, arguments);
  if (op.callee->hint == ir::Function::Hint::Lanewise) all->addFnAttr(llvm::Attribute::Cold);
  Regs results;
  for (unsigned i = 0; i < op.results.size(); ++i) results.push_back(out_.CreateExtractValue(all, i));
  return results;
}

// A conditional sweep logs every draw (passes/conditional.h), so neighbours log their numbers in one call.
bool Emitter::logsGang(const ir::Op& op) const {
  return op.code == Code::Native && gang_.isVector() && !Gang::isVarying(gang_.firstSlot()) &&
         (op.text == "logged_int" || op.text == "logged_real");
}

Reg Emitter::logGang(const ir::Op& op, Reg address, Reg drawn) {
  publishSite(op);
  llvm::Type* element = elementOf(op.result());
  Reg values = scratch_.words(out_, size_t{2} * gang_.width());
  Reg addresses = out_.word(values, gang_.width());
  gang_.spill({gang_.spread(drawn), element}, values);
  gang_.spill({address, out_.integer}, addresses);
  out_.callC("shoal_logged_gang", out_.getVoidTy(),
             {lane_, gang_.firstSlot(), gang_.bits(gang_.mask()), addresses,
              out_.getInt64(Gang::isVarying(address) ? 1 : 0), values});
  return gang_.loadWords(element, values, Memory::Stack);
}

Regs Emitter::callExtern(const ir::Op& op, const Regs& in) {
  const bool fills = !op.results.empty() && op.result()->type->kind == ir::TypeInfo::Array;
  Regs arguments;
  Regs flattened;
  for (size_t i = 0; i < in.size(); ++i) {
    const ir::TypeInfo::Kind kind = op.operands[i]->type->kind;
    if (kind != ir::TypeInfo::Array) {
      arguments.push_back(kind == ir::TypeInfo::String ? out_.at(in[i], sizeof(rt::Object)) : in[i]);
      continue;
    }
    const bool filled = fills && i + 1 == in.size();
    if (!filled) retain(in[i]);
    flattened.push_back(SHOAL_RUNTIME(out_, shoal_array_flat, in[i], filled));
    arguments.append({out_.at(flattened.back(), sizeof(rt::Array)), length(flattened.back())});
  }
  const bool returns = !op.results.empty() && !fills;
  Reg result = out_.callThrough(pointerToExtern(op.text), returns ? elementOf(op.result()) : out_.getVoidTy(),
                                arguments);
  if (fills) result = flattened.pop_back_val();
  for (Reg array : flattened) release(array);
  return {result};
}

Regs Emitter::callRuntime(const ir::Op& op, const Regs& in) {
  // Calls with the operands from `first` on as words, followed by room for the results.
  const auto withWords = [&](size_t first, llvm::function_ref<void(Reg, Reg)> callWith) {
    Reg words = pack(llvm::ArrayRef(in).drop_front(first), op.results.size());
    Reg results = out_.word(words, in.size() - first);
    callWith(words, results);
    return unpack(results, op.results);
  };
  switch (op.code) {
    case Code::Native: {
      Regs arguments{lane_};
      arguments.append(in);
      return {out_.callC("shoal_" + op.text, op.results.empty() ? out_.getVoidTy() : elementOf(op.result()),
                         arguments)};
    }
    case Code::Print: return {SHOAL_RUNTIME(out_, shoal_print, lane_, in[0])};
    case Code::Choose: return {SHOAL_RUNTIME(out_, shoal_choose, lane_, in[0])};
    case Code::Any: return {SHOAL_RUNTIME(out_, shoal_any, lane_, coerce(in[0], out_.pointer))};
    case Code::Widen: return {widen(op, in[0])};
    case Code::Checkpoint:
      if (isHost()) SHOAL_RUNTIME(out_, shoal_checkpoint, lane_, site(op));
      return {};
    case Code::Track: return {SHOAL_RUNTIME(out_, shoal_track, lane_, op.integer, pack(in), in.size())};
    case Code::Launch:
      return withWords(0, [&](Reg words, Reg) {
        SHOAL_RUNTIME(out_, shoal_launch, lane_, unit_.kernel(*op.callee), words);
      });
    case Code::InferExact:
      return withWords(0, [&](Reg captures, Reg results) {
        SHOAL_RUNTIME(out_, shoal_infer_exact, lane_, unit_.query(op), captures, results);
      });
    case Code::InferSmc:
      return withWords(1, [&](Reg captures, Reg results) {
        SHOAL_RUNTIME(out_, shoal_infer_smc, lane_, unit_.query(op), in[0], captures, results);
      });
    case Code::CallOuter:
      return withWords(1, [&](Reg arguments, Reg results) {
        SHOAL_RUNTIME(out_, shoal_call_outer, lane_, site(op), in[0], unit_.entry(*op.callee), arguments,
                      results);
      });
    default:
      throw std::logic_error(
          format("'{}' in '{}' reached the generator", ir::info(op.code).name, source_.name));
  }
}

Reg Emitter::widen(const ir::Op& op, Reg value) {
  if (!isHost()) return SHOAL_RUNTIME(out_, shoal_columns_to_varying, lane_, value);
  if (op.result()->shape == ir::Shape::Columns)
    return SHOAL_RUNTIME(out_, shoal_columns_from_uniform, lane_, value);
  Reg word = value->getType() == out_.real ? out_.asInteger(value) : value;
  return SHOAL_RUNTIME(out_, shoal_column_splat, lane_, word, op.result()->type->isReference());
}

}  // namespace shoal::codegen
