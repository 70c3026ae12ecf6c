#include "passes/regroup/plan.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/liveness.h"
#include "passes/placement.h"
#include "passes/vectorize.h"

namespace shoal::passes::regroup {

using namespace ir;

namespace {

// Frames and queues are on the stack, where each of these limits allows about 2 MB.
constexpr size_t kMostSaved = 15;
constexpr size_t kMostQueued = 120;
// In operations. Each call's stage may copy its function twice, and all of that is compiled for vectors.
constexpr size_t kMostCopied = 6000;

class Planner {
 public:
  Planner(const Function& kernel, const Effects& effects) : effects_(effects) { plan_.functions = {&kernel}; }

  std::optional<Plan> run() && {
    for (size_t surveyed = 0; surveyed < plan_.functions.size(); ++surveyed) {
      std::vector<Place> path;
      survey(*plan_.functions[surveyed], plan_.functions[surveyed]->body, path);
    }
    if (plan_.sites.empty()) return std::nullopt;
    findInvariants();
    for (const Function* function : plan_.functions) findSaved(*function);
    return fits() ? std::optional(std::move(plan_)) : std::nullopt;
  }

 private:
  // A recursion that does not draw has branches that the processor predicts, and is faster alone. Library
  // code reports faults at its caller's place, which a stage does not know.
  bool isCut(const Op* op) {
    if (op->code != Code::Call) return false;
    const Function* callee = op->callee;
    if (const auto known = cut_.find(callee); known != cut_.end()) return known->second;
    if (!callee->where || !(effects_.of(callee) & kDraws) || !fitsGang(*callee)) return cut_[callee] = false;
    const auto reachesOne = [&](Op* top) { return contains(top, [&](const Op* at) { return isCut(at); }); };
    const bool cut = callee->recursive || std::ranges::any_of(callee->body.ops, reachesOne);
    return cut_[callee] = cut;
  }

  void survey(const Function& function, const Region& region, std::vector<Place>& path) {
    for (size_t position = 0; position < region.ops.size(); ++position) {
      const Op* op = region.ops[position];
      path.push_back({&region, position});
      for (const Region& nested : op->regions) survey(function, nested, path);
      if (isCut(op)) {
        plan_.sites.push_back({&function, path});
        if (std::ranges::count(plan_.functions, op->callee) == 0) plan_.functions.push_back(op->callee);
      }
      path.pop_back();
    }
  }

  // The first call of a function proposes its invariants, and any other may strike them out.
  void findInvariants() {
    Substitution& known = plan_.invariants;
    for (Value* parameter : plan_.functions[0]->parameters())
      if (!isVarying(parameter)) known[parameter] = parameter;
    std::unordered_set<const Function*> called;
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Site& site : plan_.sites) {
        const Op& call = *site.call();
        const bool isFirst = called.insert(call.callee).second;
        for (size_t i = 0; i < call.operands.size(); ++i) {
          const Value* parameter = call.callee->parameters()[i];
          Value* given = known.contains(call.operands[i]) ? known[call.operands[i]] : nullptr;
          if (isFirst && given) known[parameter] = given;
          if (known.contains(parameter) && known[parameter] != given) changed |= known.erase(parameter) != 0;
        }
      }
    }
  }

  void findSaved(const Function& function) {
    const Liveness liveness(
        function.body,
        [&](const Value* value) { return !isRecomputed(value) && !plan_.invariants.contains(value); },
        [&](const Op* op) { return isCut(op); });
    for (Site& site : plan_.sites)
      if (site.caller == &function)
        std::ranges::copy_if(liveness.after(site.call()), std::back_inserter(site.saved),
                             [&](const Value* value) { return value->def != site.call(); });
  }

  bool fits() const {
    constexpr size_t kAlwaysQueued = 3;  // the slot, the stream and the depth
    size_t queued = 0;
    size_t copied = 0;
    const auto isColumns = [&](const Value* value) {
      return value->shape == Shape::Columns && !plan_.invariants.contains(value);
    };
    for (const Function* function : plan_.functions) {
      if (std::ranges::any_of(function->parameters(), isColumns)) return false;
      if (function != plan_.functions[0]) queued += kAlwaysQueued + function->parameters().size();
    }
    for (const Site& site : plan_.sites) {
      if (site.saved.size() > kMostSaved || std::ranges::any_of(site.saved, isColumns)) return false;
      queued += kAlwaysQueued + site.call()->results.size();
      copied += sizeOf(site.caller->body);
    }
    return queued <= kMostQueued && copied <= kMostCopied;
  }

  const Effects& effects_;
  Plan plan_;
  std::unordered_map<const Function*, bool> cut_;
};

}  // namespace

std::optional<Plan> planStages(const Function& kernel, const Effects& effects) {
  return Planner(kernel, effects).run();
}

}  // namespace shoal::passes::regroup
