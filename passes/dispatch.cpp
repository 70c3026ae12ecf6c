#include "passes/dispatch.h"

#include <set>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/effects.h"

namespace shoal::passes {

using namespace ir;

namespace {

class Dispatcher {
 public:
  explicit Dispatcher(Module& module) : module_(module) {}

  bool run() {
    for (Function* root : module_.model ? std::vector{module_.init, module_.model} : module_.functions)
      if (root) reach(root);
    for (Function* function : module_.functions)
      if (reached_.contains(function)) lower(function->body);
    for (TypeInfo* sum : module_.sums())
      for (Case& alternative : sum->cases) alternative.methods.clear();
    removeUnreachable(module_);
    return !invoked_.empty();
  }

 private:
  // A method runs only if its case is built and its name is invoked.
  void reach(Function* function) {
    if (!reached_.insert(function).second) return;
    walk(function->body, [&](const Op* op) {
      if (op->callee) reach(op->callee);
      if (op->code == Code::Make && built_[op->result()->type].insert(op->integer).second)
        reachMethods(op->result()->type);
      if (op->code == Code::Invoke && invoked_[op->operands[0]->type].insert(op->text).second)
        reachMethods(op->operands[0]->type);
    });
  }

  void reachMethods(Type sum) {
    if (!invoked_.contains(sum)) return;
    for (const int64_t index : std::set(built_[sum]))
      for (const std::string& name : std::set(invoked_[sum])) reach(sum->cases[index].methods.at(name));
  }

  void lower(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      for (Region& nested : op->regions) lower(nested);
      if (op->code == Code::Invoke) {
        dispatch({module_, region, op->where}, *op);
      } else {
        region.ops.push_back(op);
      }
    }
  }

  void dispatch(Builder outside, const Op& invoke) {
    Value* object = invoke.operands[0];
    Op* block = outside.block({});
    takeResults(block, invoke.results);
    outside.inside(block).forEachCase(
        object, {built_[object->type].begin(), built_[object->type].end()},
        [&](Builder& arm, int64_t index, Values arguments) {
          arguments.insert(arguments.end(), invoke.operands.begin() + 1, invoke.operands.end());
          arm.exit(block, arm.call(object->type->cases[index].methods.at(invoke.text), arguments)->results);
        });
  }

  Module& module_;
  std::unordered_set<const Function*> reached_;
  std::unordered_map<Type, std::set<int64_t>> built_;
  std::unordered_map<Type, std::set<std::string>> invoked_;
};

}  // namespace

bool lowerDispatch(Module& module) { return Dispatcher(module).run(); }

}  // namespace shoal::passes
