#include "passes/cps.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/clone.h"
#include "ir/effects.h"
#include "ir/liveness.h"
#include "passes/checkpoint.h"
#include "passes/cps/stack.h"

namespace shoal::passes {

using namespace ir;

namespace {

// A point at which a particle can be.
struct State {
  int64_t number;
  Values variables;
  const Function* function;        // null in the marked block itself
  const Region* region = nullptr;  // where it goes on; null at a function's return, and at the end
  size_t position = 0;
  const Op* owner = nullptr;  // of the region
};

// The machine's registers are the resume point, the stack of calls, and slots that the states share by type.
class Machine {
 public:
  Machine(Module& module, const Effects& effects, Op* block)
      : module_(module), effects_(effects), block_(block), stack_(module), base_(module) {
    registers_ = stack_.types();
    registers_.insert(registers_.begin(), module.intType());
    std::unordered_set<const Value*> inside;
    walk(block, [&](const Op* op) {
      inside.insert(op->results.begin(), op->results.end());
      for (const Region& region : op->regions)
        inside.insert(region.arguments.begin(), region.arguments.end());
    });
    const Region whole{{}, {block, module.newOp(Code::Unreachable, {}, {}, {})}};
    const Liveness liveness = analyse(whole, [&](const Value* value) { return inside.contains(value); });
    start_ = addState({}, nullptr, block->regions.data(), 0, block);
    survey(block->regions[0], block, nullptr, liveness);
    after_[block] = addState(block->results, nullptr);
  }

  void emit(Builder builder) {
    std::ranges::copy(recomputed_, std::back_inserter(builder.region().ops));
    Values initial;
    for (const Type type : registers_) initial.push_back(builder.zero(type));
    Op* rounds = builder.loop(registersFor(builder, *start_, {}, initial), {});
    takeResults(rounds, block_->results);
    Builder round = builder.inside(rounds);
    const Values stopped = emitSteps(round, rounds->regions[0].arguments);
    for (const Op* track : tracks_) emitTrack(round, *track, stopped);
    const State& end = *after_[block_];
    Value* unfinished = round.apply(Code::Ne, {stopped[kPoint], round.integer(end.number)});
    round.when(round.apply(Code::Not, {round.value(Code::Any, {unfinished}, module_.boolType())}),
               [&](Builder& arm) { arm.exit(rounds, variablesOf(end, stopped)); });
    round.add(Code::Checkpoint);
    round.add(Code::Next, stopped);
  }

 private:
  static constexpr size_t kPoint = 0;
  static constexpr size_t kStack = 1;
  static constexpr size_t kSlots = 3;

  bool suspends(const Op* op) const { return effects_.of(*op) & kSuspends; }

  // Such a call needs no frame.
  bool repeatsFunction(const Op* op, const Function* function) const {
    return op->code == Code::Call && op->callee == function && last_.contains(op);
  }

  Liveness analyse(const Region& body, const std::function<bool(const Value*)>& isLocal) {
    walk(body, [&](const Op* op) {
      if (op->results.size() == 1 && isRecomputed(op->result())) recomputed_.push_back(base_.clone(*op));
    });
    return {body, [&](const Value* value) { return isLocal(value) && !isRecomputed(value); },
            [&](const Op* op) { return suspends(op); }};
  }

  // ---- Finding the states ----

  State* addState(Values variables, const Function* function, const Region* region = nullptr,
                  size_t position = 0, const Op* owner = nullptr) {
    std::map<Type, size_t> used;
    for (const Value* variable : variables) {
      std::vector<size_t>& slots = slots_[variable->type];
      if (used[variable->type]++ < slots.size()) continue;
      slots.push_back(registers_.size());
      registers_.push_back(variable->type);
    }
    return &states_.emplace_back(
        State{int64_t(states_.size()), std::move(variables), function, region, position, owner});
  }

  // States are numbered in program order, so that only a jump backwards takes another turn of the machine.
  void survey(const Region& region, const Op* owner, const Function* function, const Liveness& liveness) {
    for (size_t i = 0; i < region.ops.size(); ++i) {
      const Op* op = region.ops[i];
      if (!suspends(op)) continue;
      const Op* next = region.ops[i + 1];
      if (next->operands == op->results && (next->code == Code::Return || last_.contains(next->target)))
        last_.insert(op);
      if (repeatsFunction(op, function)) continue;
      if (op->code == Code::Loop) {
        const ValueSet& live = liveness.atStart(op->regions[0]);
        heads_[op] = addState({live.begin(), live.end()}, function, op->regions.data(), 0, op);
      }
      for (const Region& nested : op->regions) survey(nested, op, function, liveness);
      Values live(liveness.after(op).begin(), liveness.after(op).end());
      if (op->code == Code::Call) surveyCall(*op, live);
      if (op->code == Code::Track) {
        live.insert(live.begin(), op->operands.begin(), op->operands.end());
        tracks_.push_back(op);
      }
      after_[op] = addState(std::move(live), function, &region, i + 1, owner);
    }
  }

  void surveyCall(const Op& call, Values saved) {
    std::erase_if(saved, [&](const Value* value) { return value->def == &call; });
    const Function* callee = call.callee;
    callSites_[callee].push_back(stack_.addCall(callee->name, typesOf(saved)));
    frames_.push_back({&call, std::move(saved)});
    if (entries_.contains(callee)) return;
    entries_[callee] = addState(callee->parameters(), callee, &callee->body);
    survey(callee->body, nullptr, callee, analyse(callee->body, [](const Value*) { return true; }));
    Values results;
    for (const Type type : callee->results) results.push_back(module_.newValue(type));
    returns_[callee] = addState(results, callee);
  }

  // ---- Registers ----

  std::vector<size_t> slotsOf(const State& state) const {
    std::map<Type, size_t> used;
    std::vector<size_t> slots;
    for (const Value* variable : state.variables)
      slots.push_back(slots_.at(variable->type)[used[variable->type]++]);
    return slots;
  }

  Values variablesOf(const State& state, const Values& registers) const {
    Values values;
    for (const size_t slot : slotsOf(state)) values.push_back(registers[slot]);
    return values;
  }

  // A slot that the state does not use drops its reference, which would otherwise make an array look shared.
  Values registersFor(Builder& builder, const State& state, const Values& variables, Values registers) const {
    registers[kPoint] = builder.integer(state.number);
    for (size_t slot = kSlots; slot < registers.size(); ++slot)
      if (registers_[slot]->isReference()) registers[slot] = builder.zero(registers_[slot]);
    const std::vector<size_t> slots = slotsOf(state);
    for (size_t i = 0; i < slots.size(); ++i) registers[slots[i]] = variables[i];
    return registers;
  }

  // ---- Emitting ----

  struct Segment {
    const State& state;
    Cloner copies;
    Values registers;
    Op* test;   // left to go on in another state
    Op* steps;  // left to stop
  };

  Values emitSteps(Builder& round, const Values& initial) {
    Op* steps = round.loop(initial, registers_);
    Builder turn = round.inside(steps);
    Values registers = steps->regions[0].arguments;
    for (const State& state : states_) {
      Op* test =
          turn.branch(turn.apply(Code::Eq, {registers[kPoint], turn.integer(state.number)}), registers_);
      turn.inside(test, 1).exit(test, registers);
      Segment segment{state, base_, registers, test, steps};
      const Values variables = variablesOf(state, registers);
      for (size_t i = 0; i < variables.size(); ++i) segment.copies.map(state.variables[i], variables[i]);
      if (state.region) {
        emitCode(turn.inside(test), segment, *state.region, state.position, state.owner);
      } else if (state.function) {
        emitReturn(turn.inside(test), segment, variables);
      } else {
        turn.inside(test).exit(steps, registers);
      }
      registers = test->results;
    }
    turn.add(Code::Next, registers);
    return steps->results;
  }

  // Goes to a state, in which `defined` has the values `given`.
  void jump(Builder& builder, const Segment& segment, Op* leaves, const State& state,
            const Values& defined = {}, const Values& given = {}, const Values& stack = {}) const {
    Values variables;
    for (Value* variable : state.variables) {
      const size_t index = positionOf(defined, variable);
      variables.push_back(index < defined.size() ? given[index] : segment.copies[variable]);
    }
    Values registers = registersFor(builder, state, variables, segment.registers);
    std::ranges::copy(stack, registers.begin() + kStack);
    builder.exit(leaves, std::move(registers));
  }

  static Values stackOf(const Segment& segment) {
    return {segment.registers.begin() + kStack, segment.registers.begin() + kSlots};
  }

  void emitReturn(Builder builder, const Segment& segment, const Values& results) {
    const auto resume = [&](Builder& arm, int64_t site, const Values& restored, const Values& stack) {
      const auto& [call, saved] = frames_[site];
      jump(arm, segment, segment.test, *after_[call], joined(saved, call->results), joined(restored, results),
           stack);
    };
    stack_.pop(builder, stackOf(segment), callSites_[segment.state.function], resume);
  }

  void emitCall(Builder& builder, const Segment& segment, const Op& call) {
    const auto frame = std::ranges::find(frames_, &call, &Frame::call);
    const Values stack =
        stack_.push(builder, stackOf(segment), frame - frames_.begin(), segment.copies[frame->saved]);
    jump(builder, segment, segment.test, *entries_[call.callee], call.callee->parameters(),
         segment.copies[call.operands], stack);
  }

  void emitSuspending(Builder& builder, Segment& segment, const Op& op) {
    const Values operands = segment.copies[op.operands];
    switch (op.code) {
      case Code::Call: return emitCall(builder, segment, op);
      case Code::Loop:
        return jump(builder, segment, segment.test, *heads_[&op], op.regions[0].arguments, operands);
      case Code::Block: return emitCode(builder, segment, op.regions[0], 0, &op);
      case Code::If: {
        Op* branch = builder.branch(operands[0], {});
        for (const size_t side : {0, 1})
          emitCode(builder.inside(branch, side), segment, op.regions[side], 0, &op);
        builder.add(Code::Unreachable);
        return;
      }
      default: return jump(builder, segment, segment.steps, *after_[&op]);
    }
  }

  void emitCode(Builder builder, Segment& segment, const Region& region, size_t position, const Op* owner) {
    for (const Op* op : std::span(region.ops).subspan(position)) {
      builder.where = op->where;
      if (after_.contains(op)) return emitSuspending(builder, segment, *op);
      const auto go = [&](const State* state, const Values& defined) {
        jump(builder, segment, segment.test, *state, defined, segment.copies[op->operands]);
      };
      if (after_.contains(op->target)) return go(after_[op->target], op->target->results);
      if (const Function* function = segment.state.function; repeatsFunction(op, function))
        return go(entries_[function], function->parameters());
      if (op->code == Code::Next && heads_.contains(owner))
        return go(heads_[owner], owner->regions[0].arguments);
      if (op->code == Code::Return)
        return go(returns_[segment.state.function], returns_[segment.state.function]->variables);
      Op* copy = builder.region().ops.emplace_back(segment.copies.shell(*op));
      for (size_t i = 0; i < op->regions.size(); ++i)
        emitCode(builder.inside(copy, i), segment, op->regions[i], 0, op);
    }
  }

  void emitTrack(Builder& round, const Op& track, const Values& stopped) {
    const State& state = *after_[&track];
    Values leaves = variablesOf(state, stopped);
    leaves.resize(track.operands.size());
    leaves[0] = round.apply(Code::Eq, {stopped[kPoint], round.integer(state.number)});
    round.when(round.value(Code::Any, {leaves[0]}, module_.boolType()), [&](Builder& arm) {
      arm.where = track.where;
      arm.add(Code::Track, leaves)->integer = track.integer;
    });
  }

  struct Frame {
    const Op* call;
    Values saved;
  };

  Module& module_;
  const Effects& effects_;
  Op* block_;
  CallStack stack_;
  Cloner base_;  // knows the values that are computed once, before the machine
  Ops recomputed_;
  std::deque<State> states_;
  const State* start_;
  std::map<const Op*, const State*> after_;
  std::map<const Op*, const State*> heads_;
  std::map<const Function*, const State*> entries_;
  std::map<const Function*, const State*> returns_;
  std::map<const Function*, std::vector<int64_t>> callSites_;
  std::vector<Frame> frames_;  // by the numbers that `stack_` gave the calls
  std::vector<const Op*> tracks_;
  std::unordered_set<const Op*> last_;  // their function returns their results, and does nothing more
  Types registers_;
  std::map<Type, std::vector<size_t>> slots_;
};

bool convert(Module& module, const Effects& effects, Region& region) {
  bool converted = false;
  for (Op* op : std::exchange(region.ops, {})) {
    if (op->code == Code::Block && op->integer == kResumable) {
      Machine(module, effects, op).emit({module, region, op->where});
      converted = true;
      continue;
    }
    for (Region& nested : op->regions) converted |= convert(module, effects, nested);
    region.ops.push_back(op);
  }
  return converted;
}

void dropSuspensions(Region& region) {
  std::erase_if(region.ops, [](const Op* op) { return op->has(kSuspends); });
  for (Op* op : region.ops)
    for (Region& nested : op->regions) dropSuspensions(nested);
}

}  // namespace

bool convertToContinuations(Module& module) {
  const Effects effects(module);
  bool converted = false;
  for (Function* function : std::vector(module.functions))
    converted |= convert(module, effects, function->body);
  // The machines have their own copies of the code. A particle that runs alone has nobody to wait for.
  for (Function* function : module.functions)
    if (function->role != Function::Role::Host) dropSuspensions(function->body);
  return converted;
}

}  // namespace shoal::passes
