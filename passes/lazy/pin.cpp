#include "passes/lazy/pin.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/builder.h"
#include "ir/structure.h"
#include "passes/loops/threading.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int kDeepestCondition = 8;

bool isPinnable(const Op* op) {
  if (op->code != Code::Sample || !isFamily(*op, {"Bernoulli", "BernoulliLogit", "BetaBinomial", "Binomial",
                                                  "Categorical", "Geometric", "NegBinomial", "Poisson"}))
    return false;
  return op->operands[0]->type->cases[op->operands[0]->def->integer].methods.contains("logpdf");
}

class Pinner {
 public:
  Pinner(Module& module, Hazards& hazards, const Region& region)
      : module_(module), hazards_(hazards), own_(region.ops.begin(), region.ops.end()) {
    walk(region, [&](const Op* op) {
      for (const Value* operand : op->operands) ++uses_[operand];
    });
  }

  // Whether requiring that truth would pin a draw.
  bool pins(const Value* condition, bool truth, int depth = 0) const {
    const Op* def = onlyHere(condition);
    if (!def || depth > kDeepestCondition) return false;
    if (def->code == Code::Eq || def->code == Code::Ne)
      return (def->code == Code::Eq) == truth && (isDraw(def->operands[0]) || isDraw(def->operands[1]));
    if (def->code != Code::Not && def->code != Code::And && def->code != Code::Or) return isDraw(condition);
    return std::ranges::any_of(def->operands, [&](const Value* part) {
      return pins(part, truth != (def->code == Code::Not), depth + 1);
    });
  }

  bool run(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      const Op* choice = op->code == Code::Weigh && op->integer == 0 ? onlyHere(op->operands[0]) : nullptr;
      if (!choice || choice->code != Code::Select || !rewrite({module_, region, op->where}, *choice))
        region.ops.push_back(op);
    }
    std::erase_if(region.ops, [&](const Op* op) { return spent_.contains(op); });
    if (!spent_.empty()) hazards_.learn(region.ops);
    return !spent_.empty();
  }

 private:
  Op* onlyHere(const Value* value) const {
    return own_.contains(value->def) && value->def->results.size() == 1 && uses_.at(value) == 1 ? value->def
                                                                                                : nullptr;
  }

  bool isDraw(const Value* value) const { return onlyHere(value) && isPinnable(value->def); }

  bool rewrite(Builder out, const Op& choice) {
    const bool truth = isConstant(choice.operands[1], 0);
    if (!isConstant(choice.operands[truth ? 1 : 2], 0) ||
        !isConstant(choice.operands[truth ? 2 : 1], -INFINITY))
      return false;
    if (pins(choice.operands[0], truth)) {
      require(out, choice.operands[0], truth);
    } else if (!enterArms(out, onlyHere(choice.operands[0]), truth)) {
      return false;
    }
    spent_.insert(&choice);
    return true;
  }

  // `c || sample(d)` is an `if` that draws in one arm, so each arm takes the weight.
  bool enterArms(const Builder& out, Op* branch, bool truth) {
    if (!branch || branch->code != Code::If || exitsTo(branch).size() != 2) return false;
    const auto leaves = [&](const Region& arm) { return arm.ops.back()->target == branch; };
    const auto pinsInside = [&](const Region& arm) {
      const Value* result = arm.ops.back()->operands[0];
      return Pinner(module_, hazards_, arm).pins(result, truth);
    };
    const Ops& before = out.region().ops;
    const auto holdsBack = [&](Op* op) { return (hazards_.of(op) & mustFollow(kJudges | kKills)) != 0; };
    if (!std::ranges::all_of(branch->regions, leaves) || std::ranges::none_of(branch->regions, pinsInside) ||
        std::any_of(std::ranges::find(before, branch) + 1, before.end(), holdsBack))
      return false;
    branch->results.clear();
    for (Region& arm : branch->regions) {
      Value* result = arm.ops.back()->operands[0];
      arm.ops.pop_back();
      Builder inside(module_, arm, out.where);
      observeTruth(inside, result, truth);
      inside.exit(branch);
      Pinner(module_, hazards_, arm).run(arm);
    }
    return true;
  }

  void observe(Builder& out, const Value* drawn, Value* value) {
    spent_.insert(drawn->def);
    out.add(Code::Observe, {drawn->def->operands[0], value});
    module_.notes.push_back(
        {drawn->def->where, format("summed out: it becomes part of the weight on line {}", out.where.line)});
  }

  void require(Builder& out, Value* condition, bool truth) {
    if (!pins(condition, truth)) {
      observeTruth(out, condition, truth);
      return;
    }
    if (isDraw(condition)) return observe(out, condition, out.boolean(truth));
    const Op* def = condition->def;
    spent_.insert(def);
    Value* first = def->operands.front();
    Value* last = def->operands.back();
    if (def->code == Code::Not) return require(out, first, !truth);
    if (def->code == Code::Eq || def->code == Code::Ne)
      return isDraw(last) ? observe(out, last, first) : observe(out, first, last);
    if ((def->code == Code::And) == truth) {
      require(out, first, truth);
      return require(out, last, truth);
    }
    if (!pins(last, truth)) std::swap(first, last);
    out.when(truth ? out.apply(Code::Not, {first}) : first, [&](Builder& arm) { require(arm, last, truth); });
  }

  Module& module_;
  Hazards& hazards_;
  std::unordered_set<const Op*> own_, spent_;
  std::unordered_map<const Value*, size_t> uses_;
};

}  // namespace

bool pinDraws(Module& module, Hazards& hazards, Region& region) {
  return std::ranges::any_of(region.ops, [](Op* op) { return contains(op, isPinnable); }) &&
         Pinner(module, hazards, region).run(region);
}

}  // namespace shoal::passes
