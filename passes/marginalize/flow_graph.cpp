// Builds the slots and edges of a Flow.
#include <algorithm>
#include <cmath>

#include "ir/structure.h"
#include "passes/marginalize/flow.h"

namespace shoal::passes::conjugate {

using namespace ir;

int slotCount(Type type) {
  int count = type->kind == TypeInfo::Real || type->kind == TypeInfo::Array ? 1 : 0;
  for (const Type leaf : type->element) count += slotCount(leaf);
  return count;
}

class FlowBuilder {
 public:
  FlowBuilder(Flow& flow, const Module& module, const Copy& copy, const Effects& effects)
      : flow_(flow), module_(module), copy_(copy), effects_(effects) {}

  void run() {
    for (const Type type : module_.variables) flow_.variables_.push_back(addGlobal({type}));
    for (const Function* function : copy_.functions) flow_.results_[function] = add(function->results);
    markOpaque(copy_.functions[0]->parameters());
    for (const Function* function : copy_.functions) {
      function_ = function;
      visit(function->body, nullptr);
    }
  }

 private:
  using Span = std::span<Value* const>;

  Slot add(const Types& types) {
    const Slot first = flow_.slotsInAll();
    for (const Type type : types)
      for (int i = 0; i < slotCount(type); ++i) flow_.slots_.push_back({.stored = i > 0});
    return first;
  }

  Slot addGlobal(const Types& types) {
    const Slot first = add(types);
    for (SlotInfo& slot : std::span(flow_.slots_).subspan(first))
      slot.stored = slot.global = slot.opaque = true;
    return first;
  }

  Slot of(const Value* value) {
    if (slotCount(value->type) == 0) return kNoSlot;
    const auto [entry, isNew] = flow_.values_.try_emplace(value, flow_.slotsInAll());
    if (isNew) add({value->type});
    return entry->second;
  }

  Slot ofFields(Type sum, int64_t index) {
    const auto [entry, isNew] = flow_.fields_.try_emplace({sum, index}, flow_.slotsInAll());
    if (isNew) addGlobal(sum->cases[index].fields);
    return entry->second;
  }

  size_t connect(Slot from, Slot to, Step step) {
    const size_t edge = flow_.edges_.size();
    flow_.edges_.push_back({from, to, step, op_});
    flow_.slots_[from].out.push_back(edge);
    flow_.slots_[to].in.push_back(edge);
    return edge;
  }

  void copy(Slot from, Slot to, int count) {
    for (int i = 0; i < count; ++i) connect(from + i, to + i, Step::Copy);
  }

  void copy(Span from, Span to) {
    for (size_t i = 0; i < from.size(); ++i) {
      const Slot source = of(from[i]);
      copy(source, of(to[i]), slotCount(from[i]->type));
    }
  }

  void write(Span values, Slot to) {
    for (const Value* value : values)
      copy(of(value), to, slotCount(value->type)), to += slotCount(value->type);
  }

  void read(Slot from, Span values) {
    for (const Value* value : values)
      copy(from, of(value), slotCount(value->type)), from += slotCount(value->type);
  }

  void markOpaque(Span values) {
    for (const Value* value : values)
      for (Slot first = of(value), i = 0; i < slotCount(value->type); ++i)
        flow_.slots_[first + i].opaque = true;
  }

  // Nothing symbolic may be stored in these places, since code that the analysis cannot see reads them.
  void forbid(Slot first, const Types& types) {
    for (const Type type : types) {
      for (int i = 0; i < slotCount(type); ++i) {
        flow_.slots_[first].allowed = 0;
        flow_.slots_[first++].uses.push_back(op_);
      }
      forbidSums(type);
    }
  }

  void forbidSums(Type type) {
    if (!forbidden_.insert(type).second) return;
    for (const Type leaf : type->element) forbidSums(leaf);
    for (size_t i = 0; i < type->cases.size(); ++i) forbid(ofFields(type, int64_t(i)), type->cases[i].fields);
  }

  void use(Span values) {
    for (const Value* value : values) {
      for (Slot first = of(value), i = 0; i < slotCount(value->type); ++i)
        flow_.slots_[first + i].uses.push_back(op_);
      forbidSums(value->type);
    }
  }

  void visitOpaque(const Op& op) {
    use(op.operands);
    markOpaque(op.results);
    const std::vector<Function*> callees = calleesOf(op);
    if (std::ranges::none_of(callees,
                             [&](const Function* callee) { return effects_.of(callee) & kParticle; }))
      return;
    for (size_t i = 0; i < module_.variables.size(); ++i) forbid(flow_.variables_[i], {module_.variables[i]});
  }

  void visit(const Region& region, const Op* owner) {
    for (const Value* argument : region.arguments) of(argument);
    for (const Op* op : region.ops) {
      op_ = op;
      for (const Value* result : op->results) of(result);
      if (!visitControl(*op, owner) && !visitObject(*op) && !visitArithmetic(*op) && !visitSite(*op))
        visitOpaque(*op);
      for (const Region& nested : op->regions) visit(nested, op);
    }
  }

  bool visitControl(const Op& op, const Op* owner) {
    switch (op.code) {
      case Code::If:
      case Code::Block: return true;
      case Code::Loop: copy(op.operands, op.regions[0].arguments); return true;
      case Code::Next: copy(op.operands, owner->regions[0].arguments); return true;
      case Code::Exit: copy(op.operands, op.target->results); return true;
      case Code::Select:
        copy({&op.operands[1], 1}, op.results);
        copy({&op.operands[2], 1}, op.results);
        return true;
      case Code::Return:
        if (function_ == copy_.functions[0]) return false;
        write(op.operands, flow_.ofResults(function_));
        return true;
      case Code::Call:
        if (!copy_.calls(op)) return !checkedBy(*op.callee).empty();
        if (const std::optional<Scaling> scaling = scaledBy(*op.callee))
          return visitScaling(op, scaling->matrix);
        copy(op.operands, op.callee->parameters());
        read(flow_.ofResults(op.callee), op.results);
        return true;
      default: return false;
    }
  }

  // The callee sees the elements. A variable that is the whole matrix goes past it.
  bool visitScaling(const Op& call, size_t matrix) {
    const Values& parameters = call.callee->parameters();
    const Slot whole = of(call.operands[matrix]);
    const int inner = slotCount(call.result()->type) - 1;
    copy(whole + 1, of(parameters[matrix]) + 1, inner);
    copy({&call.operands[1 - matrix], 1}, {&parameters[1 - matrix], 1});
    copy(flow_.ofResults(call.callee) + 1, of(call.result()) + 1, inner);
    flow_.arithmetic_[&call].push_back(connect(whole, of(call.result()), Step::Scale));
    return true;
  }

  // The slots of an array's elements. To read the array at all is to use a variable that is the whole array.
  Slot inside(const Value* array) {
    const Slot slot = of(array);
    flow_.slots_[slot].uses.push_back(op_);
    return slot + 1;
  }

  bool visitObject(const Op& op) {
    const Span operands = op.operands;
    if (op.code >= Code::Store && op.code <= Code::Pop) {
      const Slot from = inside(operands[0]);
      copy(from, of(op.result()) + 1, slotCount(op.result()->type) - 1);
    }
    switch (op.code) {
      case Code::Null:
      case Code::Reserve:
      case Code::Pop:
      case Code::Tag: break;
      case Code::Length: inside(operands[0]); break;
      case Code::ArrayOf:
        for (size_t i = 0, width = op.result()->type->element.size(); i < operands.size(); i += width)
          write(operands.subspan(i, width), of(op.result()) + 1);
        break;
      case Code::Load: read(inside(operands[0]), op.results); break;
      case Code::Take: read(inside(operands[0]), Span(op.results).subspan(1)); break;
      case Code::Store: write(operands.subspan(2), of(op.result()) + 1); break;
      case Code::Push: write(operands.subspan(1), of(op.result()) + 1); break;
      case Code::Make:
        if (!copy_.siteMakes.contains(&op)) write(operands, ofFields(op.result()->type, op.integer));
        break;
      case Code::Fields: read(ofFields(operands[0]->type, op.integer), op.results); break;
      case Code::GetVariable:
      case Code::TakeVariable: read(flow_.ofVariable(op.integer), op.results); break;
      case Code::SetVariable: write(operands, flow_.ofVariable(op.integer)); break;
      default: return false;
    }
    return true;
  }

  static std::vector<Step> stepsOf(const Op& op) {
    const Op* exponent = op.code == Code::Pow ? definedBy(op.operands[1], Code::Const) : nullptr;
    if (exponent && std::abs(exponent->real) == 0.5)
      return {exponent->real > 0 ? Step::Root : Step::InverseRoot};
    switch (op.code) {
      case Code::Add:
      case Code::Sub: return {Step::Shift, Step::Shift};
      case Code::Neg: return {Step::Shift};
      case Code::Sqrt: return {Step::Root};
      case Code::Mul:
        return op.operands[0] == op.operands[1] ? std::vector{Step::Square}
                                                : std::vector{Step::Scale, Step::Scale};
      case Code::Div: return {Step::Scale, Step::Reciprocal};
      default: return {};
    }
  }

  bool visitArithmetic(const Op& op) {
    const std::vector<Step> steps = stepsOf(op);
    if (steps.empty() || op.result()->type->kind != TypeInfo::Real) return false;
    for (size_t i = 0; i < steps.size(); ++i)
      flow_.arithmetic_[&op].push_back(connect(of(op.operands[i]), of(op.result()), steps[i]));
    return true;
  }

  // Beliefs hold variances, which such a standard deviation does not have among the reals.
  static bool isExtreme(const Op& make) {
    const Op* sd = builtBy(make) == "Normal" ? definedBy(make.operands[1], Code::Const) : nullptr;
    return sd && (sd->real < 1e-75 || sd->real > 1e75);
  }

  bool visitSite(const Op& op) {
    if (op.code != Code::Sample && op.code != Code::Observe) return false;
    const Op* make = op.operands[0]->def;
    if (!copy_.siteMakes.contains(make)) return false;
    use(make->operands);
    use(Span(op.operands).subspan(1));
    markOpaque(op.results);
    if (isExtreme(*make)) return true;
    Site site{&op, make, function_};
    for (const Pair& pair : pairsOf(builtBy(*make)))
      site.links.push_back({&pair, of(make->operands[pair.parameter]) + pair.depth});
    site.prior = op.code == Code::Sample ? priorNamed(builtBy(*make)) : nullptr;
    if (site.prior) site.drawn = of(op.result()) + site.prior->depth;
    if (site.prior && site.prior->kind == kGaussian) connect(site.links[0].slot, site.drawn, Step::Parent);
    flow_.siteIndex_[&op] = flow_.sites_.size();
    flow_.sites_.push_back(std::move(site));
    return true;
  }

  Flow& flow_;
  const Module& module_;
  const Copy& copy_;
  const Effects& effects_;
  const Function* function_ = nullptr;
  const Op* op_ = nullptr;
  std::set<Type> forbidden_;
};

Flow::Flow(const Module& module, const Copy& copy, const Effects& effects)
    : weighs_(effects.of(copy.originals.at(copy.functions[0])) & kWeighs) {
  FlowBuilder(*this, module, copy, effects).run();
}

}  // namespace shoal::passes::conjugate
