#include "passes/loops/rows.h"

#include <utility>

#include "passes/loops/indexes.h"

namespace shoal::passes {

using namespace ir;

namespace {

class RowExtractor {
 public:
  RowExtractor(Module& module, Function& function) : module_(module), indexes_(function) {
    visit(function.body);
    substitute(function.body, replacements_);
  }

 private:
  void visit(Region& region) {
    Region rebuilt;
    for (Op* op : region.ops) {
      bool extracted = false;
      for (size_t i = 0; op->code == Code::Loop && i < op->operands.size() && !extracted; ++i)
        extracted = extract({module_, rebuilt, op->where}, op, i);
      if (extracted) continue;
      for (Region& nested : op->regions) visit(nested);
      rebuilt.ops.push_back(op);
    }
    region.ops = std::move(rebuilt.ops);
  }

  // The row's index must be in range even if the loop does not run.
  std::optional<Affine> onlyRow(Op* loop, const Value* array, const Updates& updates, const Affine& length) {
    if (updates.pushes != 0 || updates.stores.empty()) return std::nullopt;
    const Affine row = indexes_.of(updates.stores[0]->operands[1]);
    const std::unordered_set<const Value*> inside = definedIn(loop);
    const auto isKnown = [&](const Op& op) {
      return op.code == Code::Length || (indexes_.of(op.operands[1]) - row).asConstant();
    };
    const auto isRow = [&](const Op* store) { return indexes_.of(store->operands[1]) == row; };
    const Ops exits = exitsTo(loop);
    const auto isVersion = [&](const Value* value) { return updates.versions.contains(value); };
    const bool fits = exits.size() == 1 && escapesOf(loop).empty() &&
                      std::ranges::count(exits[0]->operands, array) == 1 &&
                      std::ranges::count_if(exits[0]->operands, isVersion) == 1 &&
                      std::ranges::none_of(indexes_.mentionedIn(row),
                                           [&](const Value* value) { return inside.contains(value); }) &&
                      std::ranges::all_of(updates.stores, isRow) && isOnlyRead(*loop, updates, isKnown) &&
                      indexes_.isInRange(row, length);
    return fits ? std::optional(row) : std::nullopt;
  }

  bool extract(Builder out, Op* loop, size_t argument) {
    Value* array = loop->regions[0].arguments[argument];
    const Type type = array->type;
    if (type->element.size() != 1 || type->element[0]->kind != TypeInfo::Array) return false;
    const std::optional<Updates>& updates = indexes_.updates(loop, argument);
    if (!updates) return false;
    const std::optional<Affine> row =
        onlyRow(loop, array, *updates, indexes_.lengthOf(loop->operands[argument]));
    if (!row) return false;

    // Meanwhile the array holds an empty row, so that this one is changed in place.
    const Type rowType = type->element[0];
    Value* index = indexes_.emit(out, *row);
    const Values taken = out.add(Code::Take, {loop->operands[argument], index}, {type, rowType})->results;
    Value* others = out.value(Code::Store, {taken[0], index, placeholder(out, rowType)}, type);
    loop->operands[argument] = taken[1];
    Value*& result = loop->results[positionOf(exitsTo(loop)[0]->operands, array)];
    Value* whole = std::exchange(result, module_.newValue(rowType));
    result->def = loop;
    narrow(loop->regions[0], *updates, *row, others);
    out.region().ops.push_back(loop);
    takeResults(out.add(Code::Store, {others, index, result}), {whole});
    return true;
  }

  // Each version of the array becomes its row.
  void narrow(Region& region, const Updates& updates, const Affine& row, Value* others) {
    const auto retype = [&](const Values& values) {
      for (Value* value : values)
        if (updates.versions.contains(value)) value->type = others->type->element[0];
    };
    retype(region.arguments);
    std::erase_if(region.ops, [&](Op* op) {
      retype(op->results);
      for (Region& nested : op->regions) narrow(nested, updates, row, others);
      if (op->code < Code::Length || op->code > Code::Take || !updates.versions.contains(op->operands[0]))
        return false;
      if (op->code == Code::Length || indexes_.of(op->operands[1]) != row) {
        op->operands[0] = others;
        return false;
      }
      for (const Value* result : op->results)
        replacements_[result] = op->operands[op->code == Code::Store ? 2 : 0];
      return true;
    });
  }

  Module& module_;
  Indexes indexes_;
  Substitution replacements_;
};

}  // namespace

void extractRows(Module& module, Function& function) { RowExtractor(module, function); }

}  // namespace shoal::passes
