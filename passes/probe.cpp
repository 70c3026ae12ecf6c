#include "passes/probe.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/structure.h"
#include "passes/natives.h"
#include "support/leaves.h"

namespace shoal::passes {

using namespace ir;

namespace {

// The ints of a Datum (rt/debug/datum.h): a global, and then twice an index and a leaf. Each is -1 if absent.
using Place = Values;
constexpr size_t kPlaceSize = 5;
constexpr size_t kLongestSearch = 64;

class Prober {
 public:
  explicit Prober(Module& module) : module_(module) {
    for (Function* function : module.functions) {
      for (const Value* parameter : function->parameters()) owners_[parameter] = function;
      walk(function->body, [&](Op* op) {
        if (op->code == Code::Call) calls_[op->callee].emplace_back(function, op);
        if (op->callee && op->code != Code::Call) fixed_.insert(op->callee);
      });
    }
    for (const TypeInfo* sum : module.sums())
      for (const Case& each : sum->cases)
        for (const auto& method : each.methods) fixed_.insert(method.second);
  }

  void run() {
    for (Function* function : module_.functions) {
      walk(function->body, [&](const Op* op) {
        if (op->where && (op->code == Code::Observe || (op->code == Code::Weigh && op->integer == 0)))
          probe(*function, *op);
      });
    }
    for (Function* function : module_.functions) {
      splice(function->body);
      const Ops& start = starts_[function].ops;
      function->body.ops.insert(function->body.ops.begin(), start.begin(), start.end());
    }
  }

 private:
  enum Rank : uint8_t { kNoData, kWholeInput, kOtherElement, kPassed, kElement };

  Rank rankOf(const Value* value) const {
    if (const Op* global = definedBy(value, Code::Global))
      return leafOfInputs(module_.schema, global->integer) ? kWholeInput : kNoData;
    if (const Op* load = definedBy(value, Code::Load)) {
      const Value* array = load->operands[0];
      while (definedBy(array, Code::Load)) array = array->def->operands[0];
      return rankOf(array) == kNoData ? kOtherElement : kElement;
    }
    const auto owner = owners_.find(value);
    return owner != owners_.end() && !fixed_.contains(owner->second) ? kPassed : kNoData;
  }

  // The likeliest datum among those that these values are computed from, and of equals the nearest.
  const Value* datumIn(Values found) const {
    const Value* best = nullptr;
    Rank bestRank = kNoData;
    for (size_t i = 0; i < std::min(found.size(), kLongestSearch) && bestRank != kElement; ++i) {
      Op* def = found[i]->def;
      const Rank rank = rankOf(found[i]);
      if (rank > bestRank) std::tie(best, bestRank) = std::pair(found[i], rank);
      if (rank != kNoData || !def || def->code == Code::Sample) continue;
      for (Value* used : freeValues({&def, 1}))
        if (found.size() < kLongestSearch && std::ranges::count(found, used) == 0) found.push_back(used);
    }
    return best;
  }

  Place nowhere(Function& function) {
    return Place(kPlaceSize, Builder(module_, starts_[&function]).integer(-1));
  }

  Place placeOf(Function& function, const Value* value) {
    if (!value || rankOf(value) == kNoData) return nowhere(function);
    if (const auto known = places_.find(value); known != places_.end()) return known->second;
    if (!value->def) return passIn(function, value);

    const Op& def = *value->def;
    Place place = def.code == Code::Load ? placeOf(function, def.operands[0]) : nowhere(function);
    Builder code(module_, after_[&def], def.where);
    if (def.code == Code::Global) {
      place[0] = code.integer(def.integer);
      return places_[value] = place;
    }
    Value* leaf = code.integer(int64_t(positionOf(def.results, value)));
    Value* isFirst = code.apply(Code::Lt, {place[1], code.integer(0)});
    Value* isSecond = code.apply(Code::Xor, {isFirst, code.apply(Code::Lt, {place[3], code.integer(0)})});
    for (size_t i = 1; i < kPlaceSize; ++i)
      place[i] =
          code.apply(Code::Select, {i < 3 ? isFirst : isSecond, i % 2 ? def.operands[1] : leaf, place[i]});
    return places_[value] = place;
  }

  // The function takes the place of one of its arguments as further parameters.
  Place passIn(Function& function, const Value* parameter) {
    Values& parameters = function.body.arguments;
    const size_t index = positionOf(parameters, parameter);
    const size_t first = parameters.size();
    Place place;
    while (place.size() < kPlaceSize)
      place.push_back(parameters.emplace_back(module_.newValue(module_.intType())));
    places_[parameter] = place;
    for (const auto& [caller, call] : calls_[&function]) {
      const Place filler = nowhere(*caller);
      call->operands.insert(call->operands.end(), filler.begin(), filler.end());
    }
    for (const auto& [caller, call] : calls_[&function]) {
      const Place given = placeOf(*caller, datumIn({call->operands[index]}));
      std::ranges::copy(given, call->operands.begin() + ptrdiff_t(first));
    }
    return place;
  }

  void probe(Function& function, const Op& op) {
    const bool observes = op.code == Code::Observe;
    const Values observed(op.operands.begin() + (observes ? 1 : 0), op.operands.end());
    const Value* datum = datumIn(observed);
    if (!datum) return;
    Values arguments = placeOf(function, datum);
    Builder code(module_, before_[&op], op.where);
    arguments.push_back(code.integer(op.where.packed()));
    arguments.push_back(observed[0]->type->kind == TypeInfo::Array
                            ? code.value(Code::Length, {observed[0]}, module_.intType())
                            : code.integer(1));
    arguments.push_back(observes ? invokeReal(code, "logpdf", op.operands) : observed[0]);
    callNative(code, "probe", arguments);
  }

  void splice(Region& region) {
    const auto add = [&](const std::unordered_map<const Op*, Region>& added, const Op* op) {
      if (const auto found = added.find(op); found != added.end())
        region.ops.insert(region.ops.end(), found->second.ops.begin(), found->second.ops.end());
    };
    for (Op* op : std::exchange(region.ops, {})) {
      for (Region& nested : op->regions) splice(nested);
      add(before_, op);
      region.ops.push_back(op);
      add(after_, op);
    }
  }

  Module& module_;
  std::unordered_map<const Value*, Function*> owners_;  // of parameters
  std::unordered_map<const Function*, std::vector<std::pair<Function*, Op*>>> calls_;
  std::unordered_set<const Function*> fixed_;  // their parameters cannot change
  std::unordered_map<const Value*, Place> places_;
  std::unordered_map<const Function*, Region> starts_;
  std::unordered_map<const Op*, Region> before_, after_;
};

}  // namespace

void insertProbes(Module& module) { Prober(module).run(); }

}  // namespace shoal::passes
