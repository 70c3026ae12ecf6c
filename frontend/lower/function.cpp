// Each variable maps to the values of its leaves. Those that a construct assigns become its results.
#include "frontend/lower/function.h"

#include <algorithm>
#include <unordered_set>

#include "frontend/check/forge.h"
#include "frontend/lower/describe.h"
#include "ir/structure.h"

namespace shoal::frontend {
namespace {

using ir::Code;
using ir::joined;
using ir::Op;
using ir::Values;
using Kind = Node::Kind;

class FunctionLowering {
 public:
  FunctionLowering(ModuleLowering& module, ir::Function& lowered)
      : module_(module), code_(module.module(), lowered.body, lowered.where) {}

  void run(const Function& source, const ir::Function& lowered) {
    if (&source == module_.program.model || !module_.program.infers || !module_.enumerates)
      enumerating_ = module_.program.enumeratesModel;
    Variables parameters = source.captures;
    parameters.insert(parameters.end(), source.parameters.begin(), source.parameters.end());
    bind(parameters, lowered.parameters());
    body_ = code_.block(module_.leaves(source.result));
    inside(body_, 0, [&] {
      lower(*source.body);
      source.result->isUnit() ? leave(body_, {}) : end(Code::Unreachable);
    });
    Values results = body_->results;
    if (&source == module_.program.model) {
      code_.where = module_.module().schema.returned;
      for (const Program::Passert& passert : module_.program.passerts) {
        results = joined(std::move(results), readState(Code::GetVariable, passert.state));
      }
    }
    code_.add(Code::Return, results);
  }

 private:
  struct Loop {
    Op* loop;
    Op* iteration;
    const Variables& carried;
  };

  Values lower(const Node& node) {
    const Location outer = std::exchange(code_.where, placeInIr(node.where));
    Values values = lowerKind(node);
    code_.where = outer;
    return values;
  }

  Values lowerAll(const Nodes& nodes) {
    Values values;
    for (const Node* node : nodes) values = joined(std::move(values), lower(*node));
    return values;
  }

  Values lowerKind(const Node& node) {
    switch (node.kind) {
      case Kind::Constant: return {constant(node)};
      case Kind::Zero: return zeros(node.type);
      case Kind::Read: return values_.at(node.variable);
      case Kind::Global: return global(*node.global);
      case Kind::Tuple: return tuple(node);
      case Kind::Some: return joined(Values{code_.boolean(true)}, lower(*node.children[0]));
      case Kind::Cast: return lower(*node.children[0]);
      case Kind::Field: return field(node);
      case Kind::Array:
        return {code_.value(Code::ArrayOf, lowerAll(node.children), leaf(node.type),
                            int64_t(node.children.size()))};
      case Kind::Collect: lower(*node.children[0]); return values_.at(node.variable);
      case Kind::Op: return operation(node);
      case Kind::Call: return call(node);
      case Kind::Self:
        return {make(node.type, lowerAll(node.children), module_.distributionCase(node.instance))};
      case Kind::Closure:
        return {make(node.type, valuesOf(node.function->captures),
                     module_.closureCase(node.type, node.function))};
      case Kind::Sequence: return sequence(node);
      case Kind::If: return branch(node);
      case Kind::Let:
      case Kind::Assign: values_[node.variable] = lower(*node.children[0]); break;
      case Kind::For:
      case Kind::While: loop(node); break;
      case Kind::Break: leave(loops_.back().loop, valuesOf(loops_.back().carried)); break;
      case Kind::Continue: leave(loops_.back().iteration, valuesOf(loops_.back().carried)); break;
      case Kind::Return: leave(body_, lower(*node.children[0])); break;
    }
    return {};
  }

  // ---- Values ----

  ir::Type leaf(Type type) { return module_.leaves(type).front(); }

  ir::Value* constant(const Node& node) {
    if (node.type->kind == TypeInfo::Real) return code_.real(node.real);
    if (node.type->kind == TypeInfo::String) return code_.string(node.text);
    return code_.value(Code::Const, {}, leaf(node.type), node.integer);
  }

  Values zeros(Type type) {
    Values values;
    for (const ir::Type each : module_.leaves(type)) values.push_back(code_.zero(each));
    return values;
  }

  // One operation for each leaf, numbered from `first`.
  Values readLeaves(Code code, Type type, int64_t first) {
    Values values;
    for (const ir::Type each : module_.leaves(type)) values.push_back(code_.value(code, {}, each, first++));
    return values;
  }

  Values global(const Global& global) {
    if (global.literal != nullptr) return {constant(*global.literal)};
    return readLeaves(Code::Global, global.type, module_.firstGlobal(&global));
  }

  Values readState(Code code, int64_t state) {
    return readLeaves(code, module_.program.states[state], module_.firstVariable(state));
  }

  Values tuple(const Node& node) {
    std::vector<Values> fields(node.children.size());
    for (size_t at = 0; at < fields.size(); ++at) fields[node.slots[at]] = lower(*node.children[at]);
    Values values;
    for (const Values& each : fields) values = joined(std::move(values), each);
    return values;
  }

  Values field(const Node& node) {
    const Values whole = lower(*node.children[0]);
    const auto first = whole.begin() + ptrdiff_t(firstLeaf(node.children[0]->type, node.integer));
    return {first, first + ptrdiff_t(leafCount(node.type))};
  }

  ir::Value* make(Type type, Values fields, int64_t index) {
    return code_.value(Code::Make, std::move(fields), leaf(type), index);
  }

  Values call(const Node& node) {
    Values arguments = lowerAll(node.children);
    Instance* instance = node.instance;
    if (instance == nullptr) return code_.call(module_.function(node.function), arguments)->results;
    if (instance->item->kind == ast::Item::Kind::Case) {
      const int64_t index = instance->item - node.type->sum->members.data();
      return {leaf(node.type)->isReference() ? make(node.type, arguments, index) : code_.integer(index)};
    }
    Values results = instance->function != nullptr
                         ? code_.call(module_.function(instance->function), arguments)->results
                         : Values();
    if (instance->item->kind != ast::Item::Kind::Distribution) return results;
    return {make(node.type, arguments, module_.distributionCase(instance))};
  }

  Values operation(const Node& node) {
    Values operands = lowerAll(node.children);
    switch (node.code) {
      case Code::GetVariable:
      case Code::TakeVariable: return readState(node.code, node.integer);
      case Code::SetVariable: {
        int64_t variable = module_.firstVariable(node.integer);
        for (ir::Value* value : operands) code_.add(Code::SetVariable, {value})->integer = variable++;
        return {};
      }
      case Code::Depth:
        if (!module_.program.infers) return {code_.integer(0)};
        break;
      case Code::CallOuter:
        if (module_.program.infers) break;
        return code_.call(module_.function(node.function), {operands.begin() + 1, operands.end()})->results;
      case Code::Sample:
        module_.demand(node.children[0]->type, "sample");
        // The passes may sum over the values of a discrete draw, or check the shape of a fixed one.
        if (node.type->kind == TypeInfo::Bool || node.type->kind == TypeInfo::Int ||
            module_.program.scoresDraws || (node.integer > 0 && node.type->kind == TypeInfo::Array))
          module_.demand(node.children[0]->type, "logpdf");
        if (module_.program.scoresDraws) module_.demand(node.children[0]->type, "logdraw");
        if (node.integer > 0 && module_.program.scoresDraws) {
          for (const char* bound : {"lower", "upper"})
            module_.demand(module_.program.types.dist(module_.program.types.real), bound);
        }
        if (module_.enumerates) module_.demand(node.children[0]->type, "enumerate");
        break;
      case Code::Observe:
        module_.demand(node.children[0]->type, "logpdf");
        if (!module_.program.drawsObserved) break;
        module_.demand(node.children[0]->type, "sample");
        if (module_.enumerates) module_.demand(node.children[0]->type, "enumerate");
        break;
      case Code::Invoke: module_.demand(node.children[0]->type, node.text); break;
      default: break;
    }
    if (node.function != nullptr) operands = joined(std::move(operands), valuesOf(node.function->captures));
    Op* op = code_.add(node.code, std::move(operands), module_.leaves(node.type));
    op->integer = node.integer;
    op->text = node.text;
    if (node.function != nullptr) op->callee = module_.function(node.function);
    return op->results;
  }

  // ---- Variables ----

  Values valuesOf(const Variables& variables) const {
    Values values;
    for (const Variable* variable : variables) values = joined(std::move(values), values_.at(variable));
    return values;
  }

  // Gives the variables the last of these values.
  void bind(const Variables& variables, const Values& values) {
    auto end = values.end();
    for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
      const auto begin = end - ptrdiff_t(leafCount((*variable)->type));
      values_[*variable].assign(begin, end);
      end = begin;
    }
  }

  // The variables that a construct assigns and does not declare.
  const Variables& assignedIn(const Node& construct) {
    const auto [entry, isNew] = assigned_.try_emplace(&construct);
    Variables& found = entry->second;
    if (!isNew) return found;
    std::unordered_set<const Variable*> seen;
    const auto note = [&](Variable* variable) {
      if (seen.insert(variable).second) found.push_back(variable);
    };
    const auto visit = [&](const auto& self, const Node& node) -> void {
      if (&node != &construct &&
          (node.kind == Kind::If || node.kind == Kind::For || node.kind == Kind::While)) {
        std::ranges::for_each(assignedIn(node), note);
        return;
      }
      for (const Node* child : node.children) self(self, *child);
      if (node.kind == Kind::Let) seen.insert(node.variable);
      if (node.kind == Kind::Assign) note(node.variable);
    };
    visit(visit, construct);
    return found;
  }

  // ---- Control ----

  template <class Fill>
  void inside(Op* op, size_t region, Fill&& fill) {
    ir::Region& outer = code_.region();
    code_.moveTo(op->regions[region]);
    fill();
    code_.moveTo(outer);
  }

  void leave(Op* target, Values values) {
    if (!code_.ended()) code_.exit(target, std::move(values));
  }

  void end(Code code) {
    if (!code_.ended()) code_.add(code);
  }

  Values sequence(const Node& node) {
    Values last;
    for (const Node* child : node.children) {
      if (code_.ended()) return {};
      last = lower(*child);
    }
    return node.type->isUnit() ? Values() : last;
  }

  Values branch(const Node& node) {
    if (const Node& test = *node.children[0];
        test.kind == Kind::Op && test.code == Code::Enumerating && enumerating_)
      return lower(*node.children[*enumerating_ ? 1 : 2]);
    ir::Value* condition = lower(*node.children[0]).front();
    const Variables& assigned = assignedIn(node);
    const Values before = valuesOf(assigned);
    Types types = typesOf(assigned);
    types.insert(types.begin(), node.type);
    Op* op = code_.branch(condition, node.stops ? ir::Types() : module_.leaves(types));
    for (size_t arm = 0; arm < 2; ++arm) {
      bind(assigned, before);
      inside(op, arm, [&] {
        const Values value = lower(*node.children[arm + 1]);
        leave(op, joined(value, valuesOf(assigned)));
      });
    }
    if (node.stops) {
      end(Code::Unreachable);
      return {};
    }
    bind(assigned, op->results);
    return {op->results.begin(), op->results.begin() + ptrdiff_t(leafCount(node.type))};
  }

  // Goes on if `condition` is `wanted`, and otherwise leaves the loop.
  void guard(ir::Value* condition, bool wanted, Op* loop, const Variables& carried) {
    Op* test = code_.branch(condition, {});
    code_.inside(test, wanted ? 0 : 1).exit(test);
    code_.inside(test, wanted ? 1 : 0).exit(loop, valuesOf(carried));
  }

  void loop(const Node& node) {
    const bool counts = node.kind == Kind::For;
    const bool inclusive = counts && node.integer != 0;
    const Values low = counts ? lower(*node.children[0]) : Values();
    const Values high = counts ? lower(*node.children[1]) : Values();
    const Variables& carried = assignedIn(node);
    const ir::Types types = module_.leaves(typesOf(carried));
    Op* op = code_.loop(joined(low, valuesOf(carried)), types);
    inside(op, 0, [&] {
      const Values& arguments = op->regions[0].arguments;
      bind(carried, arguments);
      Values counter(arguments.begin(), arguments.begin() + ptrdiff_t(low.size()));
      if (counts) values_[node.variable] = counter;
      guard(counts ? code_.apply(inclusive ? Code::Le : Code::Lt, joined(counter, high))
                   : lower(*node.children[0]).front(),
            true, op, carried);
      Op* iteration = code_.block(types);
      loops_.push_back({op, iteration, carried});
      inside(iteration, 0, [&] {
        lower(*node.children.back());
        leave(iteration, valuesOf(carried));
      });
      loops_.pop_back();
      bind(carried, iteration->results);
      // A closed range ends before the step, which would overflow at the largest int.
      if (inclusive) guard(code_.apply(Code::Eq, joined(counter, high)), false, op, carried);
      if (counts) counter = {code_.apply(Code::WrapAdd, {counter.front(), code_.integer(1)})};
      code_.add(Code::Next, joined(counter, iteration->results));
    });
    bind(carried, op->results);
    if (node.stops) end(Code::Unreachable);
  }

  ModuleLowering& module_;
  ir::Builder code_;
  Op* body_ = nullptr;
  std::optional<bool> enumerating_;  // whether enumeration drives this function, if that is always the same
  std::vector<Loop> loops_;
  std::unordered_map<const Variable*, Values> values_;
  std::unordered_map<const Node*, Variables> assigned_;
};

}  // namespace

void lowerFunction(ModuleLowering& module, const Function& source, ir::Function& lowered) {
  FunctionLowering(module, lowered).run(source, lowered);
}

}  // namespace shoal::frontend
