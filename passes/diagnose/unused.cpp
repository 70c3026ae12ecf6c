// Inputs and draws that nothing uses. This reads the module and not the graph, which may leave calls out: a
// value is used if any call of its function uses it.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "ir/structure.h"
#include "passes/diagnose/findings.h"
#include "support/format.h"

namespace shoal::passes::provenance {
namespace {

using namespace ir;

class Uses {
 public:
  enum Level : uint8_t { kNone, kLength, kWhole };

  explicit Uses(const Module& module) : module_(module) {
    for (const Function* function : module.functions) {
      forEachMove(function->body, nullptr, [&](const Value* from, const Value* to) { moves(from, to); });
      walk(function->body, [&](const Op* op) { visit(*op); });
    }
    keepResults(*module.model);
    for (const TypeInfo* sum : module.sums())
      for (const Case& each : sum->cases)
        for (const auto& method : each.methods) keepResults(*method.second);
    while (!pending_.empty()) {
      const Place& place = *pending_.back();
      pending_.pop_back();
      for (const auto& [source, level] : place.sources) raise(*source, level.value_or(place.level));
    }
  }

  Level of(const void* place) const {
    const auto found = places_.find(place);
    return found == places_.end() ? kNone : found->second.level;
  }
  const void* global(int64_t index) const { return &module_.globals[index]; }

 private:
  // A value, a global or an operation.
  struct Place {
    Level level = kNone;
    // What it uses if it is itself used: this much, or else as much as is used of it.
    std::vector<std::pair<Place*, std::optional<Level>>> sources;
  };

  void raise(Place& place, Level level) {
    if (level <= place.level) return;
    place.level = level;
    pending_.push_back(&place);
  }

  void moves(const void* from, const void* to, std::optional<Level> level = {}) {
    Place* source = &places_[from];
    places_[to].sources.emplace_back(source, level);
  }

  void keepResults(const Function& function) {
    const Op* last = function.body.ops.back();
    for (const Value* operand : last->operands) raise(places_[operand], kWhole);
  }

  void visit(const Op& op) {
    switch (op.code) {
      case Code::Exit:
      case Code::Next:
      case Code::Loop:
      case Code::Return: return;
      case Code::Global: return moves(global(op.integer), op.result());
      case Code::SetGlobal: return moves(op.operands[0], global(op.integer));
      case Code::Length: return moves(op.operands[0], op.result(), kLength);
      case Code::Call: {
        const Op* last = op.callee->body.ops.back();
        for (size_t i = 0; i < op.operands.size(); ++i) moves(op.operands[i], op.callee->parameters()[i]);
        for (size_t i = 0; last->code == Code::Return && i < op.results.size(); ++i)
          moves(last->operands[i], op.results[i]);
        return;
      }
      default: break;
    }
    if (op.callee) keepResults(*op.callee);
    // A draw uses its distribution, so that only the end of a chain of unused draws is reported.
    const bool acts = op.results.empty() || op.callee || op.code == Code::If || op.code == Code::Invoke ||
                      op.code == Code::Sample || op.code == Code::Extern;
    if (!acts)
      for (const Value* result : op.results) moves(&op, result, kWhole);
    for (const Value* operand : op.operands) moves(operand, &op, kWhole);
    if (acts) raise(places_[&op], kWhole);
  }

  const Module& module_;
  std::unordered_map<const void*, Place> places_;
  std::vector<Place*> pending_;
};

void findUnusedData(const Module& module, const Uses& uses, Checks& checks) {
  const Schema& schema = module.schema;
  for (const Schema::Input& input : schema.inputs) {
    const size_t leaves = schema.leaves(input.type).size();
    // An imported file may serve other models too, and such an input costs this one nothing.
    if (leaves == 0 || (input.where.file != 0 && input.hasDefault)) continue;
    Uses::Level level = Uses::kNone;
    for (size_t leaf = 1; leaf <= leaves; ++leaf)
      level = std::max(level, uses.of(uses.global(int64_t(input.firstGlobal + leaf))));
    const Schema::Type& type = schema.types[input.type];
    const bool areLabels = schema.types[type.element].kind == Schema::Kind::String;
    if (level == Uses::kWhole || (level == Uses::kLength && areLabels)) continue;
    checks.warnings.push_back({input.where,
                               level == Uses::kNone
                                   ? format("the data `{}` is never used", input.name)
                                   : format("the data `{}` is never used, except for its length", input.name),
                               "observe it, or remove it"});
  }
}

void findUnusedDraws(const Module& module, const Uses& uses, Checks& checks) {
  // A generic function has a copy of each draw for each instance.
  std::map<int64_t, const Op*> unused;
  for (const Function* function : module.functions) {
    walk(function->body, [&](const Op* op) {
      if (op->code != Code::Sample || !op->where || op->results.empty() || op->text.starts_with('_')) return;
      const auto entry = unused.try_emplace(op->where.packed(), op).first;
      if (std::ranges::any_of(op->results, [&](const Value* value) { return uses.of(value) != Uses::kNone; }))
        entry->second = nullptr;
    });
  }
  std::unordered_set<std::string_view> inputs;
  for (const Schema::Input& input : module.schema.inputs) inputs.insert(input.name);
  for (const auto& [place, draw] : unused) {
    if (!draw) continue;
    const std::string& name = draw->text;
    checks.warnings.push_back(
        {draw->where, name.empty() ? "nothing uses this draw" : format("nothing uses the draw `{}`", name),
         inputs.contains(name)
             ? format("it hides the data of that name, which `observe {} ~ ...` would observe", name)
             : "return it, use it in an observation, or remove it"});
  }
}

}  // namespace

void findUnused(const Module& module, Checks& checks) {
  const Uses uses(module);
  findUnusedData(module, uses, checks);
  findUnusedDraws(module, uses, checks);
}

}  // namespace shoal::passes::provenance
