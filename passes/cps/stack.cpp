#include "passes/cps/stack.h"

#include <bit>

#include "ir/structure.h"
#include "passes/loops/threading.h"
#include "passes/natives.h"

namespace shoal::passes {

using namespace ir;

int64_t CallStack::addCall(const std::string& callee, Types saved) {
  if (cases_.empty()) addOverflow();
  cases_.push_back(saved.empty() ? kNoFrame : std::ssize(frame_->cases));
  if (!saved.empty()) {
    saved.push_back(frame_);
    frame_->cases.push_back({callee, std::move(saved)});
  }
  return std::ssize(cases_) - 1;
}

// A call is packed as its number plus 1, so that an int of 0 holds none.
int64_t CallStack::bitsPerCall() const { return std::bit_width(cases_.size()); }

void CallStack::addOverflow() {
  const Type integer = module_.intType();
  TypeInfo* list = module_.addSum("Calls");
  list->cases.push_back({"Full", {integer, list}});
  const int64_t variable = std::ssize(module_.variables);
  module_.variables.push_back(list);
  ++module_.lateVariables;

  spill_ = module_.addFunction("calls.spill", {integer}, {integer});
  refill_ = module_.addFunction("calls.refill", {}, {integer});
  spill_->hint = refill_->hint = Function::Hint::Lanewise;

  Builder out(module_, spill_->body);
  callNative(out, "variable_open", {out.integer(variable)});
  Value* earlier = out.value(Code::TakeVariable, {}, list, variable);
  out.add(Code::SetVariable, {out.value(Code::Make, {spill_->parameters()[0], earlier}, list)})->integer =
      variable;
  out.add(Code::Return, {out.integer(0)});

  out.moveTo(refill_->body);
  const Values fields = out.fields(out.value(Code::TakeVariable, {}, list, variable), 0);
  out.add(Code::SetVariable, {fields[1]})->integer = variable;
  out.add(Code::Return, {fields[0]});
}

Values CallStack::push(Builder& out, const Values& registers, int64_t call, Values saved) const {
  Value* bits = out.integer(bitsPerCall());
  Value* top = out.apply(Code::ShiftRight, {registers[0], out.integer(64 - bitsPerCall())});
  Value* earlier = emitWhen(out, out.apply(Code::Ne, {top, out.integer(0)}), {registers[0]},
                            [&](Builder& arm) { return arm.call(spill_, {registers[0]})->results; })[0];
  Value* packed = out.apply(Code::Or, {out.apply(Code::ShiftLeft, {earlier, bits}), out.integer(call + 1)});
  if (cases_[call] == kNoFrame) return {packed, registers[1]};
  return {packed, out.value(Code::Make, joined(std::move(saved), {registers[1]}), frame_, cases_[call])};
}

void CallStack::pop(Builder& out, const Values& registers, const std::vector<int64_t>& calls,
                    const Resume& resume) const {
  Value* packed = emitWhen(out, out.apply(Code::Eq, {registers[0], out.integer(0)}), {registers[0]},
                           [&](Builder& arm) { return arm.call(refill_, {})->results; })[0];
  Value* latest = out.apply(Code::And, {packed, out.integer((int64_t{1} << bitsPerCall()) - 1)});
  Value* earlier = out.apply(Code::ShiftRight, {packed, out.integer(bitsPerCall())});
  for (const int64_t call : calls) {
    const auto leave = [&](Builder& arm) {
      const Values fields =
          cases_[call] == kNoFrame ? Values{registers[1]} : arm.fields(registers[1], cases_[call]);
      resume(arm, call, {fields.begin(), fields.end() - 1}, {earlier, fields.back()});
    };
    if (call == calls.back()) return leave(out);
    out.when(out.apply(Code::Eq, {latest, out.integer(call + 1)}), leave);
  }
}

}  // namespace shoal::passes
