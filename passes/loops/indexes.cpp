#include "passes/loops/indexes.h"

#include <utility>

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kLargest = int64_t{1}
                             << 31;  // of a constant or a factor, so that reasoning cannot overflow
constexpr size_t kMostTerms = 8;
constexpr int kMostSubstitutions = 8;

bool isModest(const Affine& value) {
  const auto fits = [](int64_t number) { return number > -kLargest && number < kLargest; };
  return fits(value.constant) && value.terms.size() <= kMostTerms &&
         std::ranges::all_of(value.terms, [&](const auto& term) { return fits(term.second); });
}

}  // namespace

std::optional<CountedLoop> asRange(const Op& loop) {
  const std::optional<CountedLoop> counted = loop.code == Code::Loop ? asCounted(loop) : std::nullopt;
  if (!counted || counted->test->regions[1].ops[0]->target != &loop || !counted->test->results.empty())
    return std::nullopt;
  const auto isCompare = [](const Op* op) { return op->code == Code::Lt; };
  const Ops& ops = loop.regions[0].ops;
  if (std::count_if(ops.begin(), std::ranges::find(ops, counted->test), isCompare) != 1) return std::nullopt;
  return counted;
}

std::unordered_set<const Value*> definedIn(Op* op) {
  std::unordered_set<const Value*> values;
  walk(op, [&](const Op* nested) {
    if (nested != op) values.insert(nested->results.begin(), nested->results.end());
    for (const Region& region : nested->regions)
      values.insert(region.arguments.begin(), region.arguments.end());
  });
  return values;
}

Indexes::Indexes(const Function& function) {
  for (Op* op : function.body.ops) learn(op);
}

void Indexes::learn(Op* op) {
  walk(op, [&](Op* nested) {
    if (nested->code != Code::Loop) return;
    for (const Value* argument : nested->regions[0].arguments) loops_[argument] = nested;
  });
}

Affine Indexes::atom(Atom::Kind kind, Value* value, const Affine& inner) {
  // Each read of a global is a value of its own.
  const Op* global = value ? definedBy(value, Code::Global) : nullptr;
  const int64_t identity = global ? -1 - global->integer : value ? int64_t{value->id} : 0;
  const auto [entry, isNew] = numbers_.try_emplace({kind, identity, inner}, atoms_.size());
  if (isNew) atoms_.push_back({kind, value, inner});
  return {0, {{entry->second, 1}}};
}

std::optional<Affine> Indexes::evaluate(const Op& op) {
  const auto operand = [&](size_t i) { return of(op.operands[i]); };
  switch (op.code) {
    case Code::Const: return Affine{op.integer};
    case Code::Length: return lengthOf(op.operands[0]);
    case Code::Add:
    case Code::WrapAdd: return operand(0) + operand(1);
    case Code::Sub: return operand(0) - operand(1);
    case Code::Neg: return operand(0) * -1;
    case Code::Mul:
    case Code::WrapMul:
      for (const size_t side : {0, 1})
        if (const std::optional<int64_t> factor = operand(side).asConstant())
          return operand(1 - side) * *factor;
      return std::nullopt;
    // The end of a range may be held back from a size that no run reaches.
    case Code::Max:
      if (constantOf(op.operands[1]) == 0) return positive(operand(0));
      return constantOf(op.operands[1]) == -INT64_MAX ? std::optional(operand(0)) : std::nullopt;
    case Code::Min:
      return constantOf(op.operands[1]) == INT64_MAX - 1 ? std::optional(operand(0)) : std::nullopt;
    default: return std::nullopt;
  }
}

Affine Indexes::of(Value* value) {
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  const std::optional<Affine> form = value->def ? evaluate(*value->def) : std::nullopt;
  return known_[value] = form && isModest(*form) ? *form : atom(Atom::Number, value);
}

Affine Indexes::lengthOf(Value* array) {
  if (const auto found = known_.find(array); found != known_.end()) return found->second;
  const std::optional<Affine> form = measure(array);
  return known_[array] = form && isModest(*form) ? *form : atom(Atom::Length, array);
}

std::optional<Affine> Indexes::measure(Value* array) {
  Op* def = array->def;
  if (!def) {
    if (!loops_.contains(array)) return std::nullopt;
    Op* loop = loops_.at(array);
    const Values& arguments = loop->regions[0].arguments;
    const size_t position = positionOf(arguments, array);
    const std::optional<Updates>& made = updates(loop, position);
    if (made && made->pushes == 0) return lengthOf(loop->operands[position]);
    const std::optional<CountedLoop> range = asRange(*loop);
    if (!made || !range || made->opening.branch) return std::nullopt;
    return lengthOf(loop->operands[position]) +
           (of(arguments[range->counter]) - of(range->from)) * made->pushes;
  }
  if (!def->regions.empty()) return measureResult(def, positionOf(def->results, array));
  switch (def->code) {
    case Code::ArrayOf: return Affine{def->integer};
    case Code::Reserve: return Affine{};
    case Code::Push: return lengthOf(def->operands[0]) + 1;
    case Code::Store:
    case Code::Take: return array == def->result() ? std::optional(lengthOf(def->operands[0])) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Affine> Indexes::measureResult(Op* construct, size_t result) {
  const Ops exits = exitsTo(construct);
  if (exits.empty()) return std::nullopt;
  if (const std::optional<CountedLoop> range = asRange(*construct); range && exits.size() == 1) {
    const size_t position = positionOf(construct->regions[0].arguments, exits[0]->operands[result]);
    if (position == construct->operands.size()) return std::nullopt;
    const std::optional<Updates>& made = updates(construct, position);
    if (!made) return std::nullopt;
    const Affine pushing = positive(of(range->bound) - of(range->from) - made->opening.iterations);
    return lengthOf(construct->operands[position]) + pushing * made->pushes;
  }
  Affine length = lengthOf(exits[0]->operands[result]);
  if (std::ranges::any_of(exits, [&](const Op* exit) { return lengthOf(exit->operands[result]) != length; }))
    return std::nullopt;
  const std::unordered_set<const Value*> inside = definedIn(construct);
  if (std::ranges::any_of(mentionedIn(length), [&](const Value* value) { return inside.contains(value); }))
    return std::nullopt;
  return length;
}

Affine Indexes::positive(const Affine& value) {
  if (value.terms.empty()) return {std::max<int64_t>(value.constant, 0)};
  const auto counts = [&](const auto& term) {
    return term.second > 0 && atoms_[term.first].kind != Atom::Number;
  };
  if (value.constant >= 0 && std::ranges::all_of(value.terms, counts)) return value;
  const auto [number, factor] = *value.terms.begin();
  if (value.terms.size() == 1 && factor == 1 && atoms_[number].kind == Atom::Positive)
    return positive(atoms_[number].inner + value.constant);
  return atom(Atom::Positive, nullptr, value);
}

int64_t Indexes::coefficient(const Affine& value, Value* counter) {
  const auto term = value.terms.find(of(counter).terms.begin()->first);
  return term == value.terms.end() ? 0 : term->second;
}

Affine Indexes::at(const Affine& value, Value* counter, const Affine& replacement) {
  return value + (replacement - of(counter)) * coefficient(value, counter);
}

Values Indexes::mentionedIn(const Affine& value) const {
  Values values;
  for (const auto& term : value.terms) {
    const Atom& atom = atoms_[term.first];
    if (atom.value && !definedBy(atom.value, Code::Global) && !definedBy(atom.value, Code::Const))
      values.push_back(atom.value);
    std::ranges::copy(mentionedIn(atom.inner), std::back_inserter(values));
  }
  return values;
}

bool Indexes::isNonNegative(Affine value) {
  // Each step puts a lower bound in place of the latest term that is in the way.
  for (int step = 0; step < kMostSubstitutions && isModest(value); ++step) {
    if (positive(value) == value) return true;
    std::optional<Affine> lower;
    for (const auto [number, factor] : value.terms) {
      const Atom term = atoms_[number];
      const Affine rest = value - Affine{0, {{number, factor}}};
      if (term.kind == Atom::Positive && factor > 0 && !lower) lower = rest + term.inner * factor;
      const Op* loop =
          term.kind == Atom::Number && loops_.contains(term.value) ? loops_.at(term.value) : nullptr;
      const std::optional<CountedLoop> range = loop ? asRange(*loop) : std::nullopt;
      if (range && loop->regions[0].arguments[range->counter] == term.value)
        lower = rest + (factor > 0 ? of(range->from) : of(range->bound) - 1) * factor;
    }
    if (!lower) return false;
    value = *std::move(lower);
  }
  return false;
}

Value* Indexes::emit(Builder& builder, const Affine& value) {
  Value* sum = nullptr;
  const auto add = [&](Value* more) { sum = sum ? builder.apply(Code::WrapAdd, {sum, more}) : more; };
  for (const auto& [number, factor] : value.terms) {
    const Atom atom = atoms_[number];
    Value* term =
        atom.value ? atom.value : builder.apply(Code::Max, {emit(builder, atom.inner), builder.integer(0)});
    if (const Op* def = term->def; def && (def->code == Code::Global || def->code == Code::Const))
      term = builder.value(def->code, {}, term->type, def->integer);
    if (atom.kind == Atom::Length) term = builder.value(Code::Length, {term}, builder.module.intType());
    add(factor == 1 ? term : builder.apply(Code::WrapMul, {term, builder.integer(factor)}));
  }
  if (!sum || value.constant != 0) add(builder.integer(value.constant));
  return sum;
}

Value* placeholder(Builder& builder, Type type) {
  return type->kind == TypeInfo::Array ? builder.value(Code::Reserve, {builder.integer(0)}, type)
                                       : builder.zero(type);
}

Value* isBetween(Builder& builder, Value* index, Value* from, Value* bound) {
  return builder.apply(Code::And,
                       {builder.apply(Code::Le, {from, index}), builder.apply(Code::Lt, {index, bound})});
}

}  // namespace shoal::passes
