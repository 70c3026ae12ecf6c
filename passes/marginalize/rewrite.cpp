#include "passes/marginalize/rewrite.h"

#include <algorithm>
#include <utility>

#include "passes/marginalize/sites.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

class Rewriter {
 public:
  Rewriter(Module& module, Function& root, const Copy& copy, const Flow& flow, const Groups& groups)
      : root_(root), copy_(copy), flow_(flow), groups_(groups), code_(module, root.body) {}

  void run() {
    root_.body.ops.clear();
    begin(*copy_.functions[0], root_);
    for (size_t i = 0; i < root_.parameters().size(); ++i)
      bind(source_->parameters()[i], {root_.parameters()[i]});
    code_.state = store_.empty(groups_.usedBy(source_));
    emit(source_->body, nullptr);
    while (!pending_.empty()) {
      const Function* source = pending_.back();
      pending_.pop_back();
      emitCallee(*source, *callees_.at(source));
    }
    sites_.finish(realisedEarly_);
  }

 private:
  using Span = std::span<Value* const>;

  // ---- Values ----

  Form formOf(const Value* value) const { return formOf_.at(value); }
  void bind(const Value* value, const Form& form) { formOf_[value] = forms_.adapt(form, flow_.of(value)); }

  Value* concrete(const Value* value) {
    const Form form = formOf(value);
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    Value* result = forms_.realise(form);
    if (result != form.value) known_[knownLog_.emplace_back(value)] = result;
    return result;
  }

  Values concrete(Span values) {
    Values results;
    for (const Value* value : values) results.push_back(concrete(value));
    return results;
  }

  void forgetAfter(size_t count) {
    for (; knownLog_.size() > count; knownLog_.pop_back()) known_.erase(knownLog_.back());
  }

  std::vector<Slot> slotsOf(Span values) const {
    std::vector<Slot> slots;
    for (const Value* value : values) slots.push_back(flow_.of(value));
    return slots;
  }

  static std::vector<Slot> slotsFrom(Slot first, const Types& types) {
    std::vector<Slot> slots;
    for (const Type type : types) {
      slots.push_back(first);
      if (first != kNoSlot) first += slotCount(type);
    }
    return slots;
  }

  Types leafTypes(const Types& types, const std::vector<Slot>& slots) const {
    Types leaves;
    for (size_t i = 0; i < types.size(); ++i)
      std::ranges::copy(forms_.leafTypes(types[i], slots[i]), std::back_inserter(leaves));
    return leaves;
  }

  Values pass(Span values, const std::vector<Slot>& to) {
    Values leaves;
    for (size_t i = 0; i < values.size(); ++i)
      leaves = std::move(leaves) + forms_.leaves(forms_.adapt(formOf(values[i]), to[i]));
    return leaves;
  }

  void receive(const Values& leaves, const std::vector<Slot>& from, Span values) {
    auto leaf = leaves.begin();
    for (size_t i = 0; i < values.size(); ++i)
      bind(values[i], forms_.fromLeaves(values[i]->type, from[i], leaf));
  }

  Values boxes(Span values, Slot first) {
    Values boxed;
    for (const Value* value : values) {
      boxed.push_back(forms_.box(forms_.adapt(formOf(value), first)));
      first += slotCount(value->type);
    }
    return boxed;
  }

  void unbox(Span stored, Slot first, Span values) {
    const std::vector<Slot> slots = slotsFrom(first, typesOf({values.begin(), values.end()}));
    for (size_t i = 0; i < values.size(); ++i) bind(values[i], forms_.unbox(stored[i], slots[i]));
  }

  // ---- Functions and control ----

  void begin(const Function& source, Function& function) {
    source_ = &source;
    code_.moveTo(function.body);
    code_.where = function.where;
    store_.layOut(groups_.usedBy(&source));
  }

  Function* calleeFor(const Function* source) {
    Function*& callee = callees_[source];
    if (callee) return callee;
    Types parameters = leafTypes(typesOf(source->parameters()), slotsOf(source->parameters()));
    Types results = leafTypes(source->results, resultSlots(source));
    for (const Type type : store_.typesOf(groups_.usedBy(source)))
      parameters.push_back(type), results.push_back(type);
    callee = code_.module.addFunction(copy_.originals.at(source)->name, parameters, results);
    callee->where = source->where;
    callee->hint = source->hint;
    pending_.push_back(source);
    return callee;
  }

  std::vector<Slot> resultSlots(const Function* function) const {
    return slotsFrom(flow_.ofResults(function), function->results);
  }

  void emitCallee(const Function& source, Function& function) {
    begin(source, function);
    const Values& parameters = function.parameters();
    code_.state.assign(parameters.end() - ptrdiff_t(store_.typesOf(groups_.usedBy(&source)).size()),
                       parameters.end());
    receive(parameters, slotsOf(source.parameters()), source.parameters());
    forms_.realised.clear();
    // A recursion that leaves no value behind in its callers is a loop in all but form.
    std::vector<Form> used;
    for (const Value* parameter : source.parameters()) used.push_back(formOf(parameter));
    for (const GroupId id : groups_.usedBy(&source))
      if (source.recursive && groups_[id].dense && groups_.isLocal(id, &source)) forms_.collect(id, used);
    repeatedly([&] { emit(source.body, nullptr); });
  }

  // In code that may run again, a realisation can come before a rule that was emitted earlier.
  void repeatedly(const std::function<void()>& emit) {
    const GroupSet before = forms_.realised;
    emit();
    std::ranges::set_difference(forms_.realised, before, std::inserter(realisedEarly_, realisedEarly_.end()));
  }

  // A multiple of an inverse Wishart.
  void emitScaled(const Op& call) {
    const Scaling scaling = scaledBy(*call.callee).value();
    Form form = formOf(call.operands[scaling.matrix]);
    Values operands(2, concrete(call.operands[1 - scaling.matrix]));
    form.coefficient = code_.apply(scaling.code, {form.coefficient, operands[0]});
    operands[scaling.matrix] = form.value;
    form.value = code_.choose(
        forms_.isConcrete(form),
        [&] { return code_.call(copy_.originals.at(call.callee), operands)->results; },
        [&] { return Values{form.value}; })[0];
    form.slot = flow_.of(call.result());
    bind(call.result(), form);
  }

  void emitCall(const Op& op) {
    const GroupSet& used = groups_.usedBy(op.callee);
    if (flow_.passing(op, 0)) return emitScaled(op);
    if (used.empty()) return emitPlain(op, concrete(op.operands), copy_.originals.at(op.callee));
    const Values arguments = pass(op.operands, slotsOf(op.callee->parameters()));
    std::ranges::set_intersection(forms_.realised, used, std::inserter(realisedEarly_, realisedEarly_.end()));
    const Values stores = store_.get(used);
    const Values results = code_.call(calleeFor(op.callee), arguments + stores)->results;
    store_.set(used, Span(results).last(stores.size()));
    receive(results, resultSlots(op.callee), op.results);
  }

  void emitConstruct(const Op& op) {
    const bool isLoop = op.code == Code::Loop;
    const Values& arguments = op.regions[0].arguments;
    Op* construct = targets_[&op] =
        code_.open(op.code, isLoop ? pass(op.operands, slotsOf(arguments)) : concrete(op.operands));
    construct->integer = op.integer;
    for (size_t i = 0; i < op.regions.size(); ++i) {
      receive(code_.enter(construct, i), slotsOf(arguments), arguments);
      const auto body = [&] { emit(op.regions[i], &op); };
      isLoop ? repeatedly(body) : body();
    }
    const std::vector<Slot> slots = slotsOf(op.results);
    receive(code_.close(construct, leafTypes(typesOf(op.results), slots)), slots, op.results);
  }

  void emitNext(const Op& op, const Op& loop) {
    const Values& arguments = loop.regions[0].arguments;
    std::vector<Form> used;
    Values leaves;
    for (size_t i = 0; i < arguments.size(); ++i) {
      used.push_back(forms_.adapt(formOf(op.operands[i]), flow_.of(arguments[i])));
      leaves = std::move(leaves) + forms_.leaves(used.back());
    }
    for (const Value* value : groups_.liveThrough(source_, loop)) used.push_back(formOf(value));
    for (const GroupId id : groups_.growingIn(loop)) {
      forms_.regroup(id, used);
      if (groups_.isLocal(id, source_)) forms_.collect(id, used);
    }
    code_.next(leaves);
  }

  bool emitControl(const Op& op, const Op* owner) {
    if (!op.regions.empty()) {
      emitConstruct(op);
    } else if (op.code == Code::Exit) {
      code_.leave(targets_.at(op.target), pass(op.operands, slotsOf(op.target->results)));
    } else if (op.code == Code::Next) {
      emitNext(op, *owner);
    } else if (op.code == Code::Return && source_ != copy_.functions[0]) {
      const Values results = pass(op.operands, resultSlots(source_));
      code_.add(Code::Return, results + code_.state);
    } else if (copy_.calls(op)) {
      emitCall(op);
    } else {
      return false;
    }
    return true;
  }

  void emit(const Region& region, const Op* owner) {
    const size_t known = knownLog_.size();
    for (const Op* op : region.ops) {
      code_.where = op->where;
      if (!emitControl(*op, owner) && !emitObject(*op) && !emitArithmetic(*op) && !emitSite(*op))
        emitOpaque(*op);
    }
    forgetAfter(known);
  }

  // ---- Other operations ----

  Op* repeat(const Op& op, const Values& operands) {
    Op* copy = code_.add(op.code, operands, typesOf(op.results));
    copy->callee = op.callee;
    copy->integer = op.integer;
    copy->real = op.real;
    copy->text = op.text;
    return copy;
  }

  void emitPlain(const Op& op, const Values& operands, Function* callee) {
    Op* copy = repeat(op, operands);
    copy->callee = callee;
    for (size_t i = 0; i < op.results.size(); ++i) bind(op.results[i], {copy->results[i]});
  }

  void emitOpaque(const Op& op) {
    if (op.code == Code::Track) return emitTrack(op);
    const std::string_view child = op.code == Code::Call ? checkedBy(*op.callee) : std::string_view();
    emitPlain(op, child.empty() ? concrete(op.operands) : standIns(op, child), op.callee);
  }

  // A track only looks, so its values are drawn from copies of the stores, which are then dropped.
  void emitTrack(const Op& op) {
    const Values state = code_.state;
    const GroupSet realised = forms_.realised;
    const size_t known = knownLog_.size();
    emitPlain(op, concrete(op.operands), nullptr);
    forgetAfter(known);
    forms_.realised = realised;
    code_.state = state;
  }

  Values standIns(const Op& check, std::string_view child) {
    Values values;
    for (size_t at = 0; at < check.operands.size(); ++at) {
      const Form form = formOf(check.operands[at]);
      const auto fate = [&](int i) {
        const bool isValid = std::ranges::any_of(pairsOf(child), [&](const Pair& pair) {
          return pair.parameter == at && pair.depth == i && pair.kind == flow_.kind(form.slot + i);
        });
        return isValid ? Forms::Fate::StandIn : Forms::Fate::Realise;
      };
      const bool isScaled = slotCount(form.value->type) == 3 && fate(2) == Forms::Fate::StandIn;
      values.push_back((isScaled ? forms_.factorOut(form) : forms_.settle(form, fate)).value);
    }
    return values;
  }

  void emitArrayUpdate(const Op& op) {
    const Slot slot = flow_.of(op.result());
    const Span operands = op.operands;
    const size_t indices = op.code == Code::Store || op.code == Code::Take ? 1 : 0;
    const Values array{forms_.adapt(forms_.realiseOuter(formOf(operands[0])), slot).value};
    const Values index = concrete(operands.subspan(1, indices));
    const Op* copy = repeat(op, array + index + boxes(operands.subspan(1 + indices), slot + 1));
    bind(op.result(), {copy->result(), slot});
    unbox(Span(copy->results).subspan(1), slot + 1, Span(op.results).subspan(1));
  }

  bool emitObject(const Op& op) {
    const Span operands = op.operands;
    const auto plain = [&](Slot first) { unbox(repeat(op, concrete(operands))->results, first, op.results); };
    switch (op.code) {
      case Code::Store:
      case Code::Take:
      case Code::Push:
      case Code::Pop: emitArrayUpdate(op); break;
      case Code::Length:
      case Code::Load: {
        const Form array = forms_.realiseOuter(formOf(operands[0]));
        unbox(repeat(op, Values{array.value} + concrete(operands.subspan(1)))->results, array.slot + 1,
              op.results);
        break;
      }
      case Code::ArrayOf: {
        const Slot slot = flow_.of(op.result());
        Values elements;
        for (size_t i = 0, width = op.result()->type->element.size(); i < operands.size(); i += width)
          elements = std::move(elements) + boxes(operands.subspan(i, width), slot + 1);
        bind(op.result(), {repeat(op, elements)->result(), slot});
        break;
      }
      case Code::Make:
        if (!copy_.siteMakes.contains(&op))
          emitPlain(op, boxes(operands, flow_.ofFields(op.result()->type, op.integer)), nullptr);
        break;
      case Code::Fields: plain(flow_.ofFields(operands[0]->type, op.integer)); break;
      case Code::GetVariable:
      case Code::TakeVariable: plain(flow_.ofVariable(op.integer)); break;
      case Code::SetVariable: repeat(op, boxes(operands, flow_.ofVariable(op.integer))); break;
      default: return false;
    }
    return true;
  }

  bool emitArithmetic(const Op& op) {
    if (!info(op.code).signature || op.results.empty() || !flow_.kind(flow_.of(op.result()))) return false;
    if (op.code == Code::Select) {
      const std::vector<Slot> slot = slotsOf(op.results);
      Values leaves = pass({&op.operands[1], 1}, slot);
      const Values others = pass({&op.operands[2], 1}, slot);
      for (size_t i = 0; i < leaves.size(); ++i)
        leaves[i] = code_.apply(Code::Select, {concrete(op.operands[0]), leaves[i], others[i]});
      receive(leaves, slot, op.results);
      return true;
    }
    std::vector<Form> operands;
    for (size_t i = 0; i < op.operands.size(); ++i)
      operands.push_back(flow_.passing(op, op.operands[i] == op.operands[0] && op.code == Code::Mul ? 0 : i)
                             ? formOf(op.operands[i])
                             : Form{concrete(op.operands[i])});
    bind(op.result(), forms_.compute(op, operands));
    return true;
  }

  bool emitSite(const Op& op) {
    const bool isSite = op.code == Code::Sample || op.code == Code::Observe;
    const Op* make = isSite ? op.operands[0]->def : nullptr;
    if (!copy_.siteMakes.contains(make)) return false;
    const Values observed = concrete(Span(op.operands).subspan(1));
    const Site* site = flow_.siteAt(op);
    if (!site || !sites_.changes(*site)) {
      emitPlain(op, repeat(*make, concrete(make->operands))->results + observed, nullptr);
      return true;
    }
    std::vector<Form> parameters;
    for (size_t i = 0; i < make->operands.size(); ++i)
      parameters.push_back(sites_.takes(*site, i) ? formOf(make->operands[i])
                                                  : Form{concrete(make->operands[i])});
    const Form child = sites_.emit(*site, parameters, observed.empty() ? nullptr : observed[0]);
    if (observed.empty()) bind(op.result(), child);
    return true;
  }

  Function& root_;
  const Copy& copy_;
  const Flow& flow_;
  const Groups& groups_;
  Weaver code_;
  Store store_{code_, groups_};
  Forms forms_{code_, store_, flow_, groups_};
  Sites sites_{code_, store_, forms_, flow_, groups_};

  const Function* source_ = nullptr;
  std::unordered_map<const Value*, Form> formOf_;
  std::unordered_map<const Op*, Op*> targets_;
  std::unordered_map<const Function*, Function*> callees_;
  std::vector<const Function*> pending_;
  std::unordered_map<const Value*, Value*> known_;  // realised in the code that dominates this point
  std::vector<const Value*> knownLog_;
  GroupSet realisedEarly_;
};

}  // namespace

void rewrite(Module& module, Function& root, const Copy& copy, const Flow& flow, const Groups& groups) {
  Rewriter(module, root, copy, flow, groups).run();
}

}  // namespace shoal::passes::conjugate
