#include "passes/simulate.h"

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "ir/structure.h"
#include "passes/natives.h"

namespace shoal::passes {

using namespace ir;

namespace {

// Whether the operation only hands this operand on, without looking at it.
bool moves(const Op& op, size_t operand) {
  switch (op.code) {
    case Code::ArrayOf:
    case Code::Length:
    case Code::Push:
    case Code::Pop:
    case Code::Make:
    case Code::Loop:
    case Code::Exit:
    case Code::Next:
    case Code::Return:
    case Code::Call:
    case Code::Invoke:
    case Code::SetGlobal:
    case Code::Sample:
    case Code::Observe:
    case Code::InferExact: return true;
    case Code::Load:
    case Code::Store:
    case Code::Take: return operand != 1;
    case Code::Select:
    case Code::InferSmc:
    case Code::CallOuter: return operand != 0;
    case Code::SetVariable: return operand == 0;
    default: return false;
  }
}

// Whether its results are new, and so no handles.
bool computes(const Op& op) {
  if (info(op.code).signature) return op.code != Code::Select;
  constexpr std::array kOthers{Code::Const, Code::Length, Code::Tag, Code::Native, Code::Extern, Code::Depth};
  return std::ranges::count(kOthers, op.code) != 0;
}

// `x ~ d via q` means `x ~ d`, and here it must be that: a single run cannot carry a correction, and `q`
// often looks at the data that is yet to be drawn. `done` ends with the draw and the code of the correction.
void dropProposal(Ops& done, const Op& correction, std::span<Op* const> later) {
  Value* target = correction.operands[0]->def->operands[0]->def->operands[0];
  while (done.back()->code != Code::Sample) done.pop_back();
  done.back()->operands[0] = target;

  const auto draw = done.end() - 1;
  auto proposal = draw;
  while (proposal != done.begin() && proposal[-1] != target->def &&
         proposal[-1]->where.packed() >= correction.where.packed())
    --proposal;
  const auto isInProposal = [&](const Value* value) { return std::find(proposal, draw, value->def) != draw; };
  if (std::ranges::none_of(freeValues(later), isInProposal)) done.erase(proposal, draw);
}

void dropProposals(Region& region) {
  const Ops ops = std::exchange(region.ops, {});
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    for (Region& nested : (*op)->regions) dropProposals(nested);
    if ((*op)->code == Code::Weigh && (*op)->integer == 1) {
      dropProposal(region.ops, **op, {op + 1, ops.end()});
    } else {
      region.ops.push_back(*op);
    }
  }
}

class Rewriter {
 public:
  explicit Rewriter(Module& module) : module_(module) {}

  void run() {
    for (Function* function : module_.functions) {
      dropProposals(function->body);
      walk(function->body,
           [&](const Op* op) { infers_ |= op->code == Code::InferExact || op->code == Code::InferSmc; });
    }
    for (TypeInfo* sum : module_.sums())
      for (Case& alternative : sum->cases) alternative.fields = stored(alternative.fields);
    module_.globals = stored(module_.globals);
    module_.variables = stored(module_.variables);
    for (Function* function : module_.functions) {
      function->results = stored(function->results);
      rewrite(function->body);
    }
  }

 private:
  Type stored(Type type) {
    if (type->kind == TypeInfo::Bool) return module_.intType();
    return type->kind == TypeInfo::Array ? module_.arrayOf(stored(type->element)) : type;
  }

  Types stored(Types types) {
    for (Type& type : types) type = stored(type);
    return types;
  }

  void carry(Value* value) {
    if (value->type->kind == TypeInfo::Bool) wereBools_.insert(value);
    value->type = stored(value->type);
  }

  // The answers change as cells are drawn, so no two calls may be merged or reordered.
  static Op* callCells(Builder& code, const std::string& name, Values operands, const Types& results = {}) {
    Op* call = callNative(code, name, std::move(operands), results);
    call->integer = kWrites;
    return call;
  }

  Value* read(Builder& code, Value* value) const {
    if (value->def && computes(*value->def)) return value;
    Value* now = callCells(code, leafNative("cell_read", value->type), {value}, {value->type})->result();
    return wereBools_.contains(value) ? code.apply(Code::Ne, {now, code.integer(0)}) : now;
  }

  static void draw(Builder& code, const Op& observation) {
    const Values observed(observation.operands.begin() + 1, observation.operands.end());
    const Op* sample = code.add(Code::Sample, {observation.operands[0]}, typesOf(observed));
    for (size_t leaf = 0; leaf < observed.size(); ++leaf)
      callCells(code, leafNative("cell_draw", observed[leaf]->type), {observed[leaf], sample->results[leaf]});
  }

  // Inside an `infer`, an observation conditions that query, and stays what it is.
  void observe(Builder& code, Op* observation) const {
    if (!infers_) return draw(code, *observation);
    Value* depth = code.value(Code::Depth, {}, module_.intType());
    Op* choice = code.branch(code.apply(Code::Eq, {depth, code.integer(0)}), {});
    Builder outermost = code.inside(choice, 0);
    draw(outermost, *observation);
    outermost.exit(choice);
    choice->regions[1].ops.push_back(observation);
    code.inside(choice, 1).exit(choice);
  }

  void rewrite(Region& region) {
    for (Value* argument : region.arguments) carry(argument);
    for (Op* op : std::exchange(region.ops, {})) {
      if (op->code == Code::Track || op->code == Code::Checkpoint) continue;
      Builder code(module_, region, op->where);
      for (size_t i = 0; i < op->operands.size(); ++i)
        op->operands[i] = moves(*op, i) ? asWord(code, op->operands[i]) : read(code, op->operands[i]);
      for (Value* result : op->results)
        if (!computes(*op) || result->type->isReference()) carry(result);
      for (Region& nested : op->regions) rewrite(nested);
      if (op->code == Code::Weigh && op->where) callCells(code, "cell_weigh", op->operands);
      if (op->code == Code::Observe) {
        observe(code, op);
      } else {
        region.ops.push_back(op);
      }
    }
  }

  Module& module_;
  bool infers_ = false;
  std::unordered_set<const Value*> wereBools_;
};

}  // namespace

void drawObservedData(Module& module) { Rewriter(module).run(); }

}  // namespace shoal::passes
