#include "passes/pending/plan.h"

#include <algorithm>

#include "passes/placement.h"

namespace shoal::passes::pending {

using namespace ir;

namespace {

template <class Map, class Key>
Hold lookUp(const Map& holds, const Key& key) {
  const auto found = holds.find(key);
  return found == holds.end() ? Hold{} : found->second;
}

// The first operand that is part of an element.
size_t firstLeaf(const Op& op) {
  return op.code == Code::ArrayOf ? 0 : op.code == Code::Store || op.code == Code::Take ? 2 : 1;
}

}  // namespace

bool Hold::include(const Hold& other) {
  if (other.kind > kind) return *this = other, true;
  bool grew = false;
  for (size_t i = 0; kind == Parts && i < other.elements.size(); ++i)
    grew |= elements[i].include(other.elements[i]);
  return grew;
}

Plan::Plan(const Survey& survey, const Cycles& cycles) : survey(survey), cycles_(cycles) {
  do {
    grew_ = false;
    visited_.clear();
    waiting_.clear();
    visit(survey.root(), Mode::Eager);
  } while (grew_);
}

Hold Plan::of(const Value* value) const { return lookUp(holds_, value); }

Hold Plan::ofResult(const Function* function, size_t result) const {
  return lookUp(results_, std::pair(function, result));
}

Hold Plan::ofField(Type sum, int64_t index, size_t field) const {
  return lookUp(fields_, std::tuple(sum, index, field));
}

// The array or the sum that the operation makes.
Hold Plan::built(const Op& op) const {
  const bool isNew = op.code == Code::ArrayOf || op.code == Code::Make;
  Hold whole = isNew ? Hold{} : of(op.operands[0]).opened();
  const size_t width = op.result()->type->element.size();
  for (size_t i = 0; i < op.operands.size(); ++i) {
    const Hold leaf = of(op.operands[i]);
    if (leaf.kind == Hold::Plain || survey.useOf(op, i) != Use::Moves) continue;
    Hold more{Hold::Parts, std::vector<Hold>(width)};
    if (op.code != Code::Make) more.elements[(i - firstLeaf(op)) % width] = leaf;
    whole.include(more);
  }
  return whole;
}

Hold Plan::taken(const Op& op, size_t operand) const {
  const Use use = survey.useOf(op, operand);
  if (use == Use::Needs) return {};
  if (use == Use::Opens) return updatesArray(op) ? built(op) : of(op.operands[0]).opened();
  if (buildsArray(op))
    return built(op).element((operand - firstLeaf(op)) % op.result()->type->element.size());
  if (op.code == Code::Make && built(op).kind == Hold::Plain) return {};
  return *receivers_.at(&op)[operand];
}

Hold Plan::given(const Op& op, size_t result) const {
  if (!op.regions.empty()) return of(op.results[result]);
  if (buildsArray(op) || op.code == Code::Make)
    return result == 0 ? built(op) : built(op).element(result - 1);
  if (op.code == Code::Load) return of(op.operands[0]).element(result);
  if (op.code == Code::Fields && of(op.operands[0]).kind == Hold::Parts)
    return ofField(op.operands[0]->type, op.integer, result);
  return survey.follows(op) ? ofResult(op.callee, result) : Hold{};
}

bool Plan::shouldWait(Op* op, Mode mode) const {
  if (mode == Mode::Eager || !survey.canWait(op)) return false;
  const bool waits = mode == Mode::Source && survey.draws(op);
  const bool isWhole = !op->regions.empty() || op->code == Code::Call;
  const Values inputs = isWhole ? freeValues({&op, 1}) : op->operands;
  if (std::ranges::any_of(inputs, [&](const Value* input) { return of(input).kind == Hold::Parts; }))
    return false;
  // One that only puts cells into an array leaves each element a cell of its own.
  const bool givesNumbers = isWhole && std::ranges::none_of(typesOf(op->results), &TypeInfo::isReference);
  return waits || contains(op, [&](const Op* nested) {
           for (size_t i = 0; i < nested->operands.size(); ++i)
             if (of(nested->operands[i]).kind == Hold::Cell &&
                 (givesNumbers || survey.useOf(*nested, i) != Use::Moves))
               return true;
           return false;
         });
}

// Joins each operand that is handed on with what receives it.
void Plan::hand(const Op& op, const Op* owner, const Function* function) {
  if (op.operands.empty() || buildsArray(op) || survey.useOf(op, 0) != Use::Moves) return;
  std::vector<Hold*>& receivers = receivers_[&op];
  const Values* values = op.code == Code::Call ? &op.callee->parameters() : receiversOf(op, owner);
  for (size_t i = receivers.size(); i < op.operands.size(); ++i)
    receivers.push_back(values                    ? &holds_[(*values)[i]]
                        : op.code == Code::Return ? &results_[{function, i}]
                                                  : &fields_[{op.result()->type, op.integer, i}]);
  for (size_t i = 0; i < op.operands.size(); ++i) grew_ |= receivers[i]->include(of(op.operands[i]));
}

void Plan::visit(const Function* function, Mode mode) {
  Mode& known = modes_[function];
  grew_ |= mode > known;
  known = std::max(known, mode);
  if (visited_.insert(function).second) visit(function->body, nullptr, function, known);
}

void Plan::visit(const Region& region, const Op* owner, const Function* function, Mode mode) {
  const auto holdsCells = [&](const Value* value) { return of(value).kind != Hold::Plain; };
  bool changes = std::ranges::any_of(region.arguments, holdsCells);
  for (Op* op : region.ops) {
    const bool waits = shouldWait(op, mode);
    if (waits) {
      waiting_.insert(op);
    } else {
      hand(*op, owner, function);
      const Mode inner = survey.isUrgent(op)            ? Mode::Eager
                         : cycles_.sources.contains(op) ? Mode::Source
                         : cycles_.relays.contains(op)  ? std::max(mode, Mode::Relay)
                                                        : mode;
      for (const Region& nested : op->regions) visit(nested, op, function, inner);
      if (survey.follows(*op)) visit(op->callee, inner);
    }
    for (size_t i = 0; i < op->results.size(); ++i)
      grew_ |= holds_[op->results[i]].include(waits ? Hold{Hold::Cell} : given(*op, i));
    changes |= waits || std::ranges::any_of(op->results, holdsCells) ||
               (survey.follows(*op) && changed_.contains(op->callee));
  }
  if (changes) grew_ |= changed_.insert(function).second;
}

}  // namespace shoal::passes::pending
