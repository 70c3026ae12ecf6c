#include "passes/expand.h"

#include <array>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/effects.h"

namespace shoal::passes {

using namespace ir;

namespace {

enum Mode : uint8_t { kSampled, kEnumerated };
constexpr std::array kMethods{"sample", "enumerate"};

class Expander {
 public:
  Expander(Module& module, Mode outermost) : module_(module) {
    if (module.init) reach(module.init, kSampled);
    for (Function* function : module.model ? std::vector{module.model} : module.functions)
      reach(function, outermost);
    // A memory draws for the particle that made it, which may be of any kind that the module has.
    for (size_t i = 0; i < outerCallees_.size(); ++i)
      for (const Mode mode : {kSampled, kEnumerated})
        if (mode == outermost || queried_[mode]) reach(outerCallees_[i], mode);
  }

  void run() {
    for (Function* function : module_.functions) expand(function->body, function);
  }

 private:
  void reach(Function* function, Mode mode) {
    if (!reached_[mode].insert(function).second) return;
    walk(function->body, [&](const Op* op) {
      if (op->code == Code::Sample) {
        for (const Case& alternative : op->operands[0]->type->cases)
          reach(alternative.methods.at(kMethods[mode]), mode);
      } else if (op->code == Code::InferExact || op->code == Code::InferSmc) {
        const Mode inner = op->code == Code::InferExact ? kEnumerated : kSampled;
        queried_[inner] = true;
        reach(op->callee, inner);
      } else {
        if (op->code == Code::CallOuter) outerCallees_.push_back(op->callee);
        for (Function* callee : calleesOf(*op)) reach(callee, mode);
      }
    });
  }

  static Op* invoke(Builder builder, const Op& op, const char* method, const Types& results) {
    Op* call = builder.add(Code::Invoke, op.operands, results);
    call->text = method;
    return call;
  }

  Op* draw(Builder& builder, const Op& op, const Function* function) {
    const Types results = typesOf(op.results);
    const bool enumerated = reached_[kEnumerated].contains(function);
    if (!enumerated || !reached_[kSampled].contains(function))
      return invoke(builder, op, kMethods[enumerated ? kEnumerated : kSampled], results);
    Op* branch = builder.branch(builder.apply(Code::Enumerating, {}), results);
    for (const Mode mode : {kSampled, kEnumerated}) {
      Builder arm = builder.inside(branch, mode == kEnumerated ? 0 : 1);
      arm.exit(branch, invoke(arm, op, kMethods[mode], results)->results);
    }
    return branch;
  }

  void expand(Region& region, const Function* function) {
    for (Op* op : std::exchange(region.ops, {})) {
      Builder builder(module_, region, op->where);
      if (op->code == Code::Sample) {
        takeResults(draw(builder, *op, function), op->results);
      } else if (op->code == Code::Observe) {
        builder.add(Code::Weigh, invoke(builder, *op, "logpdf", {module_.realType()})->results);
      } else {
        for (Region& nested : op->regions) expand(nested, function);
        region.ops.push_back(op);
      }
    }
  }

  Module& module_;
  std::array<std::unordered_set<const Function*>, 2> reached_;
  std::array<bool, 2> queried_{};
  std::vector<Function*> outerCallees_;
};

}  // namespace

void expandDistributions(Module& module, Variant::Form form) {
  Expander(module, form == Variant::Form::Enumerated ? kEnumerated : kSampled).run();
}

}  // namespace shoal::passes
