#include "passes/marginalize/copy.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/marginalize/rules.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

constexpr size_t kBudget = 4000;  // operations, past which callers share a copy

class Copier {
 public:
  Copier(Module& module, const Effects& effects) : module_(module), effects_(effects) {}

  Function* copy(Function* original, bool shared) {
    Function*& latest = latest_[original];
    if (latest && (shared || original->recursive || size_ > kBudget || open_.contains(original)))
      return latest;
    Function* function = latest = Cloner(module_).clone(*original);
    result.functions.push_back(function);
    result.originals[function] = original;
    size_ += sizeOf(function->body);
    open_.insert(original);
    prepare(function->body);
    open_.erase(original);
    dropUnusedMakes(*function);
    return function;
  }

  Copy result;

 private:
  // The library's numerical routines are never affine.
  bool follows(const Function& callee) const {
    const auto isObject = [](const Value* value) { return value->type->isReference(); };
    return checkedBy(callee).empty() && (callee.where || std::ranges::any_of(callee.parameters(), isObject) ||
                                         effects_.of(callee) & (kDraws | kWeighs | kParticle));
  }

  // The `make` of a distribution, which for a constant is in `init`.
  const Op* makerOf(const Value* distribution) const {
    const Op* global = definedBy(distribution, Code::Global);
    if (!global || !module_.init) return definedBy(distribution, Code::Make);
    for (const Op* op : module_.init->body.ops)
      if (op->code == Code::SetGlobal && op->integer == global->integer)
        return definedBy(op->operands[0], Code::Make);
    return nullptr;
  }

  void prepare(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      Builder code(module_, region, op->where);
      for (Region& nested : op->regions) prepare(nested);
      if (op->code == Code::Invoke && op->text == "call") {
        dispatch(code, *op);
        continue;
      }
      if (op->code == Code::Call && follows(*op->callee)) op->callee = copy(op->callee, false);
      const bool isSite = op->code == Code::Sample || op->code == Code::Observe;
      const Op* make = isSite ? makerOf(op->operands[0]) : nullptr;
      if (make && !builtBy(*make).empty()) {
        const Values fields =
            make == op->operands[0]->def ? make->operands : code.fields(op->operands[0], make->integer);
        op->operands[0] = code.value(Code::Make, fields, make->result()->type, make->integer);
        result.siteMakes.insert(op->operands[0]->def);
      }
      region.ops.push_back(op);
    }
  }

  void dispatch(Builder outside, const Op& invoke) {
    Value* closure = invoke.operands[0];
    const std::vector<Case>& all = closure->type->cases;
    std::vector<int64_t> cases;
    for (size_t i = 0; i < all.size(); ++i)
      if (all[i].methods.contains(invoke.text)) cases.push_back(int64_t(i));
    Op* block = outside.block({});
    takeResults(block, invoke.results);
    outside.inside(block).forEachCase(closure, cases, [&](Builder& arm, int64_t index, Values arguments) {
      arguments.insert(arguments.end(), invoke.operands.begin() + 1, invoke.operands.end());
      arm.exit(block, arm.call(copy(all[index].methods.at(invoke.text), true), arguments)->results);
    });
  }

  static void dropUnusedMakes(Function& function) {
    std::unordered_set<const Value*> used;
    walk(function.body, [&](const Op* op) { used.insert(op->operands.begin(), op->operands.end()); });
    const auto sweep = [&](Region& region) {
      std::erase_if(region.ops,
                    [&](const Op* op) { return op->code == Code::Make && !used.contains(op->result()); });
    };
    sweep(function.body);
    walk(function.body, [&](Op* op) { std::ranges::for_each(op->regions, sweep); });
  }

  Module& module_;
  const Effects& effects_;
  std::unordered_map<const Function*, Function*> latest_;
  std::unordered_set<const Function*> open_;
  size_t size_ = 0;
};

}  // namespace

Copy copyCode(Module& module, Function& root, const Effects& effects) {
  Copier copier(module, effects);
  copier.copy(&root, false);
  return std::move(copier.result);
}

}  // namespace shoal::passes::conjugate
