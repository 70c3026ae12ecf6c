#include "passes/specialize.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/clone.h"
#include "passes/placement.h"
#include "rt/abi.h"

namespace shoal::passes {

using namespace ir;

namespace {

using Role = Function::Role;
using Shapes = std::vector<Shape>;

bool canBeColumns(Type type) {
  return type->kind == TypeInfo::Array && std::ranges::all_of(type->element, [](Type leaf) {
           return !leaf->isReference() || canBeColumns(leaf);
         });
}

Shapes shapesOf(const Values& values) {
  Shapes shapes;
  for (const Value* value : values) shapes.push_back(value->shape);
  return shapes;
}

void forgetShapes(const Function& function) {
  walk(function.body, [](Op* op) {
    op->divergent = false;
    for (Value* result : op->results) result->shape = Shape::Uniform;
    for (const Region& region : op->regions)
      for (Value* argument : region.arguments) argument->shape = Shape::Uniform;
  });
}

class Specializer {
 public:
  explicit Specializer(Module& module) : module_(module), effects_(module) {}

  // The clone of `source` for these arguments. A new one is analysed at once.
  Function* instance(const Function* source, Role role, const Shapes& arguments, bool varyingResults);
  // The same on the host. A recursion whose arguments begin to vary below its first level gets no clone for
  // that level alone, which would be compiled twice and look like code that does not repeat.
  Function* hostInstance(const Function* source, const Shapes& arguments);
  // The function that the operation called before it was given an instance.
  const Function* sourceOf(const Op* call) { return sources_.try_emplace(call, call->callee).first->second; }
  uint32_t effectsOf(const Function* source) const { return effects_.of(source); }
  void noteCall(Function* caller, const Function* callee);
  // Of a host function: whether it is a recursion that only ever recurs under varying control.
  bool divergesAtOnce(const Function* host) const;
  void finish();

 private:
  void analyse(Function* function);

  Module& module_;
  const Effects effects_;
  std::map<std::tuple<const Function*, Role, Shapes, bool>, Function*> instances_;
  std::unordered_map<const Op*, const Function*> sources_;
  std::unordered_map<const Function*, std::vector<Function*>> callers_;
  std::vector<Function*> stale_;
  std::vector<const Function*> unfinished_;
  std::unordered_map<const Function*, const Function*> clonedFrom_;
  std::unordered_map<const Function*, Function*> deeper_;  // the clone in which a recursion goes on
};

// Raises the shapes of one function until they are consistent. It starts from "uniform", so a loop's counter
// stays so.
class Analysis {
 public:
  // Without a specializer, each call keeps its callee.
  Analysis(Specializer* specializer, Function& function) : specializer_(specializer), function_(function) {}

  void run() {
    do {
      changed_ = false;
      visit(function_.body, function_.role != Role::Host);
    } while (changed_);
  }

 private:
  void raise(Value* value, Shape shape) {
    if (shape <= value->shape) return;
    value->shape = shape;
    changed_ = true;
  }

  void raiseAll(const Values& values, bool varying) {
    for (Value* value : values) raise(value, varying ? Shape::Varying : Shape::Uniform);
  }

  // Only host code can make an array of columns, which is what a join of one with a uniform array needs.
  void join(const Values& to, const Values& from, bool inKernel) {
    for (size_t i = 0; i < to.size(); ++i)
      raise(to[i], inKernel && !isUniform(from[i]) ? Shape::Varying : from[i]->shape);
  }

  void diverge(Op* op) {
    changed_ |= !op->divergent;
    op->divergent = true;
    raiseAll(op->results, true);
  }

  void visit(const Region& region, bool inKernel) {
    for (Op* op : region.ops) {
      if (op->regions.empty()) {
        transfer(*op, inKernel);
        continue;
      }
      if (op->code == Code::If && isVarying(op->operands[0])) diverge(op);
      if (op->code == Code::Loop) join(op->regions[0].arguments, op->operands, inKernel || op->divergent);
      path_.push_back(op);
      for (const Region& nested : op->regions) visit(nested, inKernel || op->divergent);
      path_.pop_back();
    }
  }

  // An exit that only some particles take makes everything that it leaves divergent.
  void exit(const Op& op, bool inKernel) {
    bool divergent = false;
    for (auto at = path_.rbegin();; ++at) {
      divergent |= (*at)->divergent;
      if (divergent) diverge(*at);
      if (*at == op.target) break;
    }
    join(op.target->results, op.operands, inKernel);
  }

  // Sets the elements that are read from an array.
  void read(std::span<Value* const> element, const Value* array, const Value* index) {
    for (Value* leaf : element) {
      const bool isColumn = array->shape == Shape::Columns && !leaf->type->isReference();
      raise(leaf, isVarying(index) || isColumn ? Shape::Varying : array->shape);
    }
  }

  void build(const Op& op, bool inKernel) {
    Shape shape = inKernel ? Shape::Varying : Shape::Uniform;
    for (size_t i = 0; i < op.operands.size(); ++i) {
      const Value* operand = op.operands[i];
      if (isUniform(operand)) continue;
      const bool isIndex = i == 1 && (op.code == Code::Store || op.code == Code::Take);
      const bool ragged = isIndex || (isVarying(operand) && operand->type->isReference());
      shape = std::max(shape, ragged || !canBeColumns(op.result()->type) ? Shape::Varying : Shape::Columns);
    }
    raise(op.result(), shape);
    if (op.code == Code::Take) read(std::span(op.results).subspan(1), op.result(), op.operands[1]);
  }

  // A kernel makes its objects lane by lane, so that it never counts references to a uniform one.
  void compute(const Op& op, bool varying, bool makesObjects) {
    varying |= !std::ranges::all_of(op.operands, isUniform);
    for (Value* result : op.results)
      if (varying || (makesObjects && result->type->isReference())) raise(result, Shape::Varying);
  }

  void call(Op& op, bool inKernel) {
    if (!specializer_) return raiseAll(op.results, true);
    const Function* source = specializer_->sourceOf(&op);
    const uint32_t traits = specializer_->effectsOf(source);
    const bool uniformArguments = std::ranges::all_of(op.operands, isUniform);
    const bool varying = !uniformArguments || traits & kPerParticle;
    // A recursion that only draws gains little from the host, where each of its frames would hold columns.
    // One that is marked `outline` carries tables whose indices must stay uniform.
    const bool byLane =
        source->hint == Function::Hint::Lanewise ||
        (source->recursive && source->hint != Function::Hint::Outline && !(traits & (kWeighs | kSuspends)));
    Shapes arguments = shapesOf(op.operands);
    Function* host =
        varying && !inKernel && !byLane ? specializer_->hostInstance(source, arguments) : nullptr;
    if (host && !specializer_->divergesAtOnce(host)) {
      op.callee = host;
      specializer_->noteCall(&function_, op.callee);
      for (size_t i = 0; i < op.results.size(); ++i) raise(op.results[i], op.callee->resultShapes[i]);
      return;
    }
    // One clone serves all callers where the width is 1 anyway.
    if ((source->hint == Function::Hint::Lanewise && varying) || (source->recursive && !uniformArguments) ||
        (inKernel && std::ranges::any_of(source->results, &TypeInfo::isReference)))
      std::ranges::replace(arguments, Shape::Uniform, Shape::Varying);
    op.callee = specializer_->instance(source, Role::Lane, arguments, true);
    compute(op, varying, inKernel);
  }

  void query(Op& op, bool inKernel) {
    const Function* source = specializer_->sourceOf(&op);
    const bool isQuery = op.code != Code::CallOuter;
    const Shapes arguments(source->parameters().size(), isQuery ? Shape::Uniform : Shape::Varying);
    op.callee =
        specializer_->instance(source, op.code == Code::InferSmc ? Role::Host : Role::Lane, arguments, true);
    const bool callsOuter = !isQuery || specializer_->effectsOf(source) & kOuter;
    compute(op, callsOuter, inKernel);
    if (isQuery)
      op.integer = (callsOuter ? rt::kCallsOuter : 0) |
                   (std::ranges::all_of(op.operands, isUniform) ? rt::kUniformInputs : 0);
  }

  void transfer(Op& op, bool inKernel) {
    if (buildsArray(op)) return build(op, inKernel);
    if (runsElsewhere(op)) return query(op, inKernel);
    switch (op.code) {
      case Code::Exit: return exit(op, inKernel);
      case Code::Next: return join(path_.back()->regions[0].arguments, op.operands, inKernel);
      case Code::Return:
        for (size_t i = 0; i < op.operands.size(); ++i)
          function_.resultShapes[i] = std::max(function_.resultShapes[i], op.operands[i]->shape);
        return;
      case Code::Call: return call(op, inKernel);
      case Code::Any: return;
      case Code::Length: return raiseAll(op.results, isVarying(op.operands[0]));
      case Code::Load: return read(op.results, op.operands[0], op.operands[1]);
      default: return compute(op, ownTraits(op) & (kDraws | kParticle), inKernel && op.has(kAllocates));
    }
  }

  Specializer* specializer_;
  Function& function_;
  Ops path_;
  bool changed_ = false;
};

Function* Specializer::instance(const Function* source, Role role, const Shapes& arguments,
                                bool varyingResults) {
  Function*& function = instances_[{source, role, arguments, varyingResults}];
  if (function) return function;
  function = Cloner(module_).clone(*source);
  clonedFrom_[function] = source;
  function->role = role;
  std::ranges::fill(function->resultShapes, varyingResults ? Shape::Varying : Shape::Uniform);
  for (size_t i = 0; i < arguments.size(); ++i) function->parameters()[i]->shape = arguments[i];
  forgetShapes(*function);
  analyse(function);
  return function;
}

Function* Specializer::hostInstance(const Function* source, const Shapes& arguments) {
  Function* function = instance(source, Role::Host, arguments, false);
  for (const Function* above : unfinished_) {
    if (clonedFrom_.at(above) != source || above->role != Role::Host) continue;
    if (above == function) {
      deeper_[above] = function;
    } else if (std::ranges::equal(shapesOf(above->parameters()), arguments, std::less_equal())) {
      deeper_.try_emplace(above, function);
    }
  }
  const bool isFinished = std::ranges::count(unfinished_, function) == 0;
  return isFinished && deeper_.contains(function) ? deeper_.at(function) : function;
}

void Specializer::noteCall(Function* caller, const Function* callee) {
  std::vector<Function*>& callers = callers_[callee];
  if (std::ranges::count(callers, caller) == 0) callers.push_back(caller);
}

bool Specializer::divergesAtOnce(const Function* host) const {
  if (!host->recursive || std::ranges::count(unfinished_, host) != 0) return false;
  const auto recurs = [](const Op* op) {
    return op->code == Code::Call && op->callee->recursive && op->callee->role == Role::Host;
  };
  return std::ranges::none_of(host->body.ops, [&](Op* op) { return contains(op, recurs); });
}

void Specializer::analyse(Function* function) {
  const Shapes before = function->resultShapes;
  unfinished_.push_back(function);
  Analysis(this, *function).run();
  unfinished_.pop_back();
  if (function->resultShapes != before) std::ranges::copy(callers_[function], std::back_inserter(stale_));
}

void Specializer::finish() {
  while (!stale_.empty()) {
    Function* function = stale_.back();
    stale_.pop_back();
    analyse(function);
  }
}

}  // namespace

void specialize(Module& module, Variant::Form form) {
  markRecursion(module);
  Specializer specializer(module);
  const bool alone = !Variant{form}.hasPopulation();
  if (module.init) module.init = specializer.instance(module.init, Role::Lane, {}, true);
  module.model = specializer.instance(module.model, alone ? Role::Lane : Role::Host, {}, alone);
  specializer.finish();
  removeUnreachable(module);
  markRecursion(module);
}

void reshapeLanes(Function& function) {
  forgetShapes(function);
  Analysis(nullptr, function).run();
}

}  // namespace shoal::passes
