#include "passes/unpack.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/structure.h"
#include "passes/placement.h"
#include "passes/rename.h"
#include "passes/unpack/extents.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kLongest = 8;  // as far as `simplify` spells loops out
constexpr size_t kMostScalars = 16;

using Lengths = std::span<const int64_t>;

// Empty unless the lengths reach down to numbers, and those are few.
Types scalarsOf(Type type, Lengths lengths) {
  if (!type->isReference()) return {type};
  if (type->kind != TypeInfo::Array || lengths.empty() || lengths[0] > kLongest) return {};
  Types scalars;
  for (int64_t i = 0; i < lengths[0]; ++i) {
    for (const Type leaf : type->element) {
      const Types inner = scalarsOf(leaf, lengths.subspan(1));
      if (inner.empty() || scalars.size() + inner.size() > kMostScalars) return {};
      scalars.insert(scalars.end(), inner.begin(), inner.end());
    }
  }
  return scalars;
}

void unpack(Builder& out, Value* value, Lengths lengths, Values& scalars) {
  if (!value->type->isReference()) return scalars.push_back(value);
  for (int64_t i = 0; i < lengths[0]; ++i)
    for (Value* leaf : out.add(Code::Load, {value, out.integer(i)}, value->type->element)->results)
      unpack(out, leaf, lengths.subspan(1), scalars);
}

// Takes its scalars from the front.
Value* pack(Builder& out, Type type, Lengths lengths, std::span<Value* const>& scalars) {
  if (!type->isReference()) return std::exchange(scalars, scalars.subspan(1)).front();
  Values leaves;
  for (int64_t i = 0; i < lengths[0]; ++i)
    for (const Type leaf : type->element) leaves.push_back(pack(out, leaf, lengths.subspan(1), scalars));
  return out.value(Code::ArrayOf, leaves, type, lengths[0]);
}

class Unpacker {
 public:
  explicit Unpacker(Module& module) : module_(module), known_(module) {}

  bool run() {
    for (const Function* function : module_.functions)
      if (function != module_.init) survey(*function);
    const bool spellsOut = !plans_.empty() || unrolls_;
    if (!spellsOut && indexed_.empty()) return false;
    if (spellsOut) indexed_.clear();
    for (Function* function : module_.functions) {
      rewrite(function->body, nullptr, *function);
      if (const auto plan = plans_.find(&function->results); plan != plans_.end())
        retype(*function, plan->second);
    }
    return true;
  }

 private:
  // For each value of a list, the lengths by which it is unpacked; none if it stays.
  using Plan = std::vector<Extents>;

  bool isShort(const Value* value) const {
    return value->type->isReference() && isVarying(value) &&
           !scalarsOf(value->type, known_.of(value)).empty();
  }

  bool anyShort(const Values& values) const {
    return std::ranges::any_of(values, [&](const Value* value) { return isShort(value); });
  }

  // A row that a particle merely picks from a shared table costs nothing as it is.
  static bool isBuilt(const Value* value) {
    return !definedBy(value, Code::Load) && !definedBy(value, Code::Fields);
  }

  void plan(const void* list, const Values& values) {
    if (!anyShort(values)) return;
    for (const Value* value : values) plans_[list].push_back(isShort(value) ? known_.of(value) : Extents{});
  }

  void survey(const Function& function) {
    if (known_.isOnlyCalled(&function) && function.hint != Function::Hint::Lanewise) {
      plan(&function.parameters(), function.parameters());
      if (const Op* end = function.body.ops.back(); end->code == Code::Return)
        plan(&function.results, end->operands);
    }
    walk(function.body, [&](Op* op) {
      if (op->code == Code::Loop) plan(&op->regions[0].arguments, op->regions[0].arguments);
      if (!op->regions.empty() && anyShort(op->results)) {
        const std::optional<CountedLoop> counted = op->code == Code::Loop ? asCounted(*op) : std::nullopt;
        // What leaves a comprehension is left alone, so that it still looks like one.
        const Ops exits = exitsTo(op);
        if (exits.size() > 1 || (op->code == Code::Loop && anyShort(exits[0]->operands)))
          plan(&op->results, op->results);
        unrolls_ |= counted && !constantOf(counted->bound) && !known_.of(counted->bound).empty();
      }
      const bool indexes = op->code >= Code::Load && op->code <= Code::Take && !constantOf(op->operands[1]);
      if (indexes && isShort(op->operands[0]) && isBuilt(op->operands[0]) &&
          (op->code != Code::Store || isShort(op->result())))
        indexed_.insert(op);
    });
  }

  // Hands on scalars in the place of the arrays that the list `to` unpacks.
  void send(Builder& out, Values& operands, const void* to) {
    const auto plan = plans_.find(to);
    if (plan == plans_.end()) return;
    const Values whole = std::exchange(operands, {});
    for (size_t i = 0; i < whole.size(); ++i)
      plan->second[i].empty() ? operands.push_back(whole[i])
                              : unpack(out, whole[i], plan->second[i], operands);
  }

  // Defines scalars in the place of those arrays, and builds the arrays from them.
  void receive(Builder& out, Values& values, Op* def, const void* list) {
    const auto plan = plans_.find(list);
    if (plan == plans_.end()) return;
    const Values whole = std::exchange(values, {});
    for (size_t i = 0; i < whole.size(); ++i) {
      const Extents& lengths = plan->second[i];
      if (lengths.empty()) {
        values.push_back(whole[i]);
        continue;
      }
      const Types types = scalarsOf(whole[i]->type, lengths);
      for (const Type type : types) values.emplace_back(module_.newValue(type))->def = def;
      auto scalars = std::span<Value* const>(values).last(types.size());
      takeResults(pack(out, whole[i]->type, lengths, scalars)->def, {whole[i]});
    }
  }

  static void retype(Function& function, const Plan& plan) {
    const Types whole = std::exchange(function.results, {});
    for (size_t i = 0; i < whole.size(); ++i)
      std::ranges::copy(plan[i].empty() ? Types{whole[i]} : scalarsOf(whole[i], plan[i]),
                        std::back_inserter(function.results));
    function.resultShapes.assign(function.results.size(), Shape::Varying);
  }

  void rewrite(Region& region, const Op* owner, const Function& function) {
    const Ops ops = std::exchange(region.ops, {});
    Builder out(module_, region, owner ? owner->where : function.where);
    receive(out, region.arguments, nullptr, &region.arguments);
    for (Op* op : ops) {
      out.where = op->where;
      const bool counts =
          (op->code == Code::Length || op->code == Code::Global) && op->result()->type == module_.intType();
      if (const Extents known = counts ? known_.of(op->result()) : Extents{}; !known.empty()) {
        takeResults(out.integer(known[0])->def, op->results);
      } else if (indexed_.contains(op)) {
        select(out, *op);
      } else if (op->code == Code::Take && !scalarsOf(op->result()->type, known_.of(op->result())).empty()) {
        // It would leave a hole for `unpack` to fall into.
        Values results = out.add(Code::Load, op->operands, op->result()->type->element)->results;
        results.insert(results.begin(), op->operands[0]);
        rename(out, results, op->results);
      } else {
        const bool calls = op->code == Code::Call;
        send(out, op->operands, calls ? &op->callee->parameters() : receiversOf(*op, owner));
        if (op->code == Code::Return) send(out, op->operands, &function.results);
        region.ops.push_back(op);
        for (Region& nested : op->regions) rewrite(nested, op, function);
        receive(out, op->results, op, calls ? static_cast<const void*>(&op->callee->results) : &op->results);
      }
    }
  }

  // A load, store or take at an unknown index.
  void select(Builder& out, const Op& op) {
    Value* array = op.operands[0];
    Value* index = op.operands[1];
    const Extents lengths = known_.of(array);
    const Lengths inner = Lengths(lengths).subspan(1);
    out.checkIndex(index, out.integer(lengths[0]));
    Values scalars;
    unpack(out, array, lengths, scalars);
    const size_t width = scalars.size() / lengths[0];
    const auto isAt = [&](size_t i) { return out.apply(Code::Eq, {index, out.integer(int64_t(i / width))}); };
    Values element;
    Values results;
    if (op.code == Code::Store) {
      for (Value* leaf : std::span(op.operands).subspan(2)) unpack(out, leaf, inner, element);
      for (size_t i = 0; i < scalars.size(); ++i)
        scalars[i] = out.apply(Code::Select, {isAt(i), element[i % width], scalars[i]});
      std::span<Value* const> rest = scalars;
      results = {pack(out, array->type, lengths, rest)};
    } else {
      element.assign(scalars.begin(), scalars.begin() + int(width));
      for (size_t i = width; i < scalars.size(); ++i)
        element[i % width] = out.apply(Code::Select, {isAt(i), scalars[i], element[i % width]});
      if (op.code == Code::Take) results = {array};
      std::span<Value* const> rest = element;
      for (const Type leaf : array->type->element) results.push_back(pack(out, leaf, inner, rest));
    }
    rename(out, results, op.results);
  }

  Module& module_;
  const KnownExtents known_;
  std::unordered_map<const void*, Plan> plans_;  // by the address of a list of arguments or results
  std::unordered_set<const Op*> indexed_;
  bool unrolls_ = false;
};

}  // namespace

bool unpackArrays(Module& module) {
  const auto buildsOwn = [](const Op* op) { return buildsArray(*op) && isVarying(op->result()); };
  const bool any = std::ranges::any_of(module.functions, [&](const Function* function) {
    return function != module.init &&
           std::ranges::any_of(function->body.ops, [&](Op* op) { return contains(op, buildsOwn); });
  });
  return any && Unpacker(module).run();
}

}  // namespace shoal::passes
