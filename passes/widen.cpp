#include "passes/widen.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/builder.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

class Widener {
 public:
  Widener(Module& module, const Effects& effects, Function& function)
      : module_(module), effects_(effects), function_(function) {}

  void run() {
    // The runtime takes a population's results as columns.
    if (function_.role == Function::Role::Host && &function_ == module_.model)
      std::ranges::replace(function_.resultShapes, Shape::Uniform, Shape::Varying);
    rewrite(function_.body, nullptr, function_.role != Function::Role::Host);
  }

 private:
  struct Level {
    Region* region;
    const Op* owner;
  };

  static Shape plain(const Value* value) {
    return value->shape == Shape::Columns ? Shape::Varying : value->shape;
  }
  static Shape columnsFor(const Value* value) {
    return value->type->isReference() ? Shape::Columns : Shape::Varying;
  }

  Shape wanted(const Op& op, size_t i) const {
    const Value* operand = op.operands[i];
    if (buildsArray(op) && op.result()->shape == Shape::Columns)
      return i == 1 && (op.code == Code::Store || op.code == Code::Take) ? Shape::Uniform
                                                                         : columnsFor(operand);
    switch (op.code) {
      case Code::Exit: return op.target->results[i]->shape;
      case Code::Loop: return op.regions[0].arguments[i]->shape;
      case Code::Next: return levels_.back().owner->regions[0].arguments[i]->shape;
      case Code::Return: return function_.resultShapes[i];
      case Code::Call: return op.callee->parameters()[i]->shape;
      case Code::Any:
      case Code::Track: return isUniform(operand) ? Shape::Varying : operand->shape;
      case Code::Length: return operand->shape;
      case Code::Load: {
        // Each lane would get an array of columns of its own, and no shape describes that.
        const auto isRow = [](const Value* leaf) { return leaf->type->isReference() && isVarying(leaf); };
        return std::ranges::any_of(op.results, isRow) ? plain(operand) : operand->shape;
      }
      default: return plain(operand);
    }
  }

  // Building each particle's array from columns is costly, so it is done outside the loops that do not change
  // them.
  Region& placeFor(const Value* value) const {
    if (value->shape == Shape::Columns)
      for (size_t depth = depths_.at(value) + 1; depth < levels_.size(); ++depth)
        if (levels_[depth].owner->code == Code::Loop) return *levels_[depth - 1].region;
    return *levels_.back().region;
  }

  Value* widen(Value* value, Shape shape, Location where) {
    Value* wide = Builder(module_, placeFor(value), where).value(Code::Widen, {value}, value->type);
    wide->shape = shape;
    return wide;
  }

  // A message with varying parts is raised by a kernel, which the host then waits for.
  void raiseInKernel(Builder builder, Op* raise) {
    Op* block = builder.block({module_.boolType()});
    block->divergent = true;
    block->result()->shape = Shape::Varying;
    block->regions[0].ops.push_back(raise);
    builder.value(Code::Any, block->results, module_.boolType());
    builder.add(Code::Unreachable);
  }

  // A call's results may have been raised above those of the clone that it ended up with.
  void widenResults(Op* call) {
    for (size_t i = 0; i < call->results.size(); ++i) {
      Value*& result = call->results[i];
      if (result->shape == call->callee->resultShapes[i]) continue;
      Value* narrow = module_.newValue(result->type, call->callee->resultShapes[i]);
      narrow->def = call;
      takeResults(Builder(module_, *levels_.back().region, call->where).add(Code::Widen, {narrow}), {result});
      result = narrow;
    }
  }

  void rewrite(Region& region, const Op* owner, bool inKernel) {
    for (const Value* argument : region.arguments) depths_[argument] = levels_.size();
    levels_.push_back({&region, owner});
    for (Op* op : std::exchange(region.ops, {})) {
      const bool onHost = !inKernel && !needsKernel(*op, effects_);
      for (size_t i = 0; i < op->operands.size(); ++i) {
        Value*& operand = op->operands[i];
        const Shape shape = wanted(*op, i);
        if (operand->shape != shape && (onHost || !isUniform(operand)))
          operand = widen(operand, shape, op->where);
      }
      for (Region& nested : op->regions) rewrite(nested, op, !onHost);
      for (const Value* result : op->results) depths_[result] = levels_.size() - 1;
      if (onHost && op->code == Code::Raise && !std::ranges::all_of(op->operands, isUniform)) {
        raiseInKernel({module_, region, op->where}, op);
        continue;
      }
      region.ops.push_back(op);
      if (op->code == Code::Call && op->callee->role == Function::Role::Host) widenResults(op);
    }
    levels_.pop_back();
  }

  Module& module_;
  const Effects& effects_;
  Function& function_;
  std::vector<Level> levels_;
  std::unordered_map<const Value*, size_t> depths_;
};

}  // namespace

void insertWidening(Module& module) {
  const Effects effects(module);
  for (Function* function : module.functions) Widener(module, effects, *function).run();
}

}  // namespace shoal::passes
