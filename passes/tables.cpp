#include "passes/tables.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/liveness.h"
#include "ir/structure.h"
#include "passes/placement.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kRows = 32;
constexpr size_t kMostLeaves = 4;

using Versions = std::unordered_set<Value*>;

// All the values that one argument of the loop becomes, with the loop's result. Empty if it does not qualify.
class VersionFinder {
 public:
  VersionFinder(const Function& function, Op* loop, size_t argument)
      : function_(function), loop_(loop), versions_{loop->regions[0].arguments[argument]} {}

  Versions find() {
    for (size_t known = 0; std::exchange(known, versions_.size()) != versions_.size();)
      follow(loop_->regions[0], loop_);
    const bool pays = updated_ && (searched_ || scattered_);
    return pays && fits() && isLinear() ? versions_ : Versions{};
  }

 private:
  bool has(const Value* value) const { return versions_.contains(const_cast<Value*>(value)); }

  void follow(const Region& region, const Op* owner) {
    for (const Op* op : region.ops) {
      const Values* receivers = receiversOf(*op, owner);
      for (size_t i = 0; i < op->operands.size(); ++i) {
        if (!has(op->operands[i])) continue;
        if (receivers) {
          versions_.insert((*receivers)[i]);
        } else if (updatesArray(*op) && i == 0) {
          versions_.insert(op->result());
          updated_ = true;
          scattered_ |= op->code == Code::Store && isVarying(op->operands[1]);
        } else if (op->code == Code::Load) {
          const Value* index = op->operands[1];
          searched_ |= !definedBy(index, Code::Sub) && !definedBy(index, Code::Const);
        } else if (op->code != Code::Length) {
          escapes_ = true;
        }
      }
      for (const Region& nested : op->regions) follow(nested, op);
    }
  }

  bool fits() const {
    bool mixed = false;
    forEachMove(loop_->regions[0], loop_,
                [&](const Value* from, const Value* to) { mixed |= has(from) != has(to); });
    const auto carries = [&](const Op* exit) {
      return std::ranges::any_of(exit->operands, [&](auto* v) { return has(v); });
    };
    return !escapes_ && !mixed && std::ranges::none_of(escapesOf(loop_), carries) &&
           std::ranges::count_if(loop_->regions[0].arguments, [&](auto* v) { return has(v); }) == 1 &&
           std::ranges::count_if(loop_->results, [&](auto* v) { return has(v); }) <= 1;
  }

  bool isLinear() const {
    const auto updates = [&](const Op* op) { return updatesArray(*op) && has(op->result()); };
    const Liveness liveness(function_.body, [&](const Value* value) { return has(value); }, updates);
    return !contains(loop_, [&](const Op* op) {
      return updates(op) &&
             (op->code == Code::Take || liveness.after(op).size() > liveness.after(op).count(op->result()));
    });
  }

  const Function& function_;
  Op* loop_;
  Versions versions_;
  bool escapes_ = false;
  bool updated_ = false;
  bool searched_ = false;   // and not only read at its ends, which a long list also is
  bool scattered_ = false;  // stored to at a random index
};

class Table {
 public:
  Table(Module& module, Type array)
      : module_(module), array_(array), first_(int64_t(module.variables.size())) {
    for (int64_t row = 0; row < kRows; ++row)
      std::ranges::copy(array->element, std::back_inserter(module.variables));
    spilled_ = int64_t(module.variables.size());
    rest_ = spilled_ + 1;
    module.variables.insert(module.variables.end(), {module.boolType(), array});
    module.lateVariables += module.variables.size() - first_;
    makeReadRest();
    makeWriteRest();
  }

  // Gives the array's length.
  Value* fill(Builder& builder, Value* array) const {
    Value* length = builder.value(Code::Length, {array}, module_.intType());
    builder.countTo(rowsOf(builder, length), {}, [&](Builder& body, Value* i, const Values&) {
      writeRow(body, i, body.add(Code::Load, {array, i}, array_->element)->results, true);
      return Values{};
    });
    builder.when(isLong(builder, length), [&](Builder& arm) {
      openRest(arm);
      keepRest(arm, array);
    });
    return length;
  }

  // The array again. A long one keeps what it shares with those of other particles.
  Op* drain(Builder& outside, Value* length) const {
    Function* function = helper("table.drain", {module_.intType()}, {array_});
    Builder builder(module_, function->body);
    Value* count = function->parameters()[0];
    Value* array = takeRestIf(builder, isLong(builder, count));
    Value* excess = builder.apply(Code::Sub, {lengthOf(builder, array), count});
    array = builder.countTo(excess, {array}, [&](Builder& body, Value*, const Values& old) {
      return Values{body.value(Code::Pop, old, array_)};
    })[0];
    builder.add(Code::Return, builder.countTo(rowsOf(builder, count), {array},
                                              [&](Builder& body, Value* i, const Values& old) {
                                                return Values{put(body, old[0], i, readRow(body, i))};
                                              }));
    return outside.call(function, {length});
  }

  Op* read(Builder& builder, Value* index) const {
    Op* branch = builder.branch(builder.apply(Code::Lt, {index, builder.integer(kRows)}), array_->element);
    Builder near = builder.inside(branch);
    near.exit(branch, readRow(near, index));
    Builder far = builder.inside(branch, 1);
    far.exit(branch, far.call(readRest_, {index})->results);
    return branch;
  }

  void write(Builder& builder, Value* index, const Values& element, bool isNew) const {
    Op* branch = builder.branch(builder.apply(Code::Lt, {index, builder.integer(kRows)}), {});
    Builder near = builder.inside(branch);
    writeRow(near, index, element, isNew);
    near.exit(branch);
    Builder far = builder.inside(branch, 1);
    far.call(writeRest_, joined({index}, element));
    far.exit(branch);
  }

 private:
  static Value* isLong(Builder& builder, Value* length) {
    return builder.apply(Code::Lt, {builder.integer(kRows), length});
  }
  static Value* rowsOf(Builder& builder, Value* length) {
    return builder.apply(Code::Min, {length, builder.integer(kRows)});
  }
  Value* lengthOf(Builder& builder, Value* array) const {
    return builder.value(Code::Length, {array}, module_.intType());
  }

  Value* offsetOf(Builder& builder, Value* row) const {
    const auto width = int64_t(array_->element.size());
    return width == 1 ? row : builder.apply(Code::WrapMul, {row, builder.integer(width)});
  }

  static void open(Builder& builder, Value* variable) {
    builder.add(Code::Native, {variable})->text = "variable_open";
  }

  Values readRow(Builder& builder, Value* row) const {
    Values element;
    for (const Type leaf : array_->element)
      element.push_back(
          builder.value(Code::GetVariable, {offsetOf(builder, row)}, leaf, first_ + int64_t(element.size())));
    return element;
  }

  void writeRow(Builder& builder, Value* row, const Values& element, bool isNew) const {
    Value* offset = offsetOf(builder, row);
    int64_t variable = first_;
    for (Value* leaf : element) {
      if (isNew) open(builder, builder.apply(Code::WrapAdd, {offset, builder.integer(variable)}));
      builder.add(Code::SetVariable, {leaf, offset})->integer = variable++;
    }
  }

  void openRest(Builder& builder) const {
    open(builder, builder.integer(spilled_));
    open(builder, builder.integer(rest_));
  }

  void keepRest(Builder& builder, Value* array) const {
    builder.add(Code::SetVariable, {builder.boolean(true)})->integer = spilled_;
    builder.add(Code::SetVariable, {array})->integer = rest_;
  }

  Value* takeRestIf(Builder& builder, Value* condition) const {
    Op* branch = builder.branch(condition, {array_});
    Builder yes = builder.inside(branch);
    yes.exit(branch, {yes.value(Code::TakeVariable, {}, array_, rest_)});
    Builder no = builder.inside(branch, 1);
    no.exit(branch, {no.value(Code::Reserve, {no.integer(0)}, array_)});
    return branch->result();
  }

  // Stores the element, after lengthening the array if it stops short of the index.
  Value* put(Builder& builder, Value* array, Value* index, const Values& element) const {
    Value* missing = builder.apply(
        Code::Sub, {builder.apply(Code::Add, {index, builder.integer(1)}), lengthOf(builder, array)});
    const Values longer = builder.countTo(missing, {array}, [&](Builder& body, Value*, const Values& old) {
      return Values{body.value(Code::Push, joined(old, element), array_)};
    });
    return builder.value(Code::Store, joined({longer[0], index}, element), array_);
  }

  Function* helper(std::string_view name, const Types& parameters, const Types& results) const {
    Function* function = module_.addFunction(name, parameters, results);
    function->hint = Function::Hint::Lanewise;
    return function;
  }

  void makeReadRest() {
    readRest_ = helper("table.read", {module_.intType()}, array_->element);
    Builder builder(module_, readRest_->body);
    Value* rest = builder.value(Code::GetVariable, {}, array_, rest_);
    builder.add(Code::Return,
                builder.add(Code::Load, {rest, readRest_->parameters()[0]}, array_->element)->results);
  }

  void makeWriteRest() {
    Types taken = array_->element;
    taken.insert(taken.begin(), module_.intType());
    writeRest_ = helper("table.write", taken, {});
    Builder builder(module_, writeRest_->body);
    const Values& parameters = writeRest_->parameters();
    openRest(builder);
    Value* rest = takeRestIf(builder, builder.value(Code::GetVariable, {}, module_.boolType(), spilled_));
    keepRest(builder, put(builder, rest, parameters[0], {parameters.begin() + 1, parameters.end()}));
    builder.add(Code::Return);
  }

  Module& module_;
  Type array_;
  int64_t first_;    // the variable of the first row's first leaf
  int64_t spilled_;  // whether `rest_` holds an array
  int64_t rest_;     // has the elements from kRows on, at their own indices; what else it has is stale
  Function* readRest_ = nullptr;
  Function* writeRest_ = nullptr;
};

void rewrite(Module& module, const Table& table, const Versions& versions, Region& region,
             Substitution& replaced) {
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) rewrite(module, table, versions, nested, replaced);
    if (op->code < Code::Length || op->code > Code::Pop || !versions.contains(op->operands[0])) {
      region.ops.push_back(op);
      continue;
    }
    Builder builder(module, region, op->where);
    const Values& in = op->operands;
    Value* length = in[0];
    if (op->code == Code::Load || op->code == Code::Store) builder.checkIndex(in[1], length);
    if (op->code == Code::Load) {
      takeResults(table.read(builder, in[1]), op->results);
      continue;
    }
    if (op->code == Code::Store) table.write(builder, in[1], {in.begin() + 2, in.end()}, false);
    if (op->code == Code::Push) table.write(builder, length, {in.begin() + 1, in.end()}, true);
    const int64_t growth = op->code == Code::Push ? 1 : op->code == Code::Pop ? -1 : 0;
    replaced[op->result()] = builder.apply(Code::WrapAdd, {length, builder.integer(growth)});
  }
}

// Says whether nothing but its length is asked of an array, and if so gives those readers `length`.
bool replaceLengths(Region& body, const Value* array, Value* length) {
  Ops users;
  walk(body, [&](Op* op) {
    if (std::ranges::count(op->operands, array) > 0) users.push_back(op);
  });
  if (std::ranges::any_of(users, [](const Op* op) { return op->code != Code::Length; })) return false;
  for (Op* user : users) {
    user->code = Code::Max;  // of two equal values
    user->operands = {length, length};
  }
  return true;
}

}  // namespace

bool moveArraysToTables(Module& module) {
  Function& model = *module.model;
  if (model.role != Function::Role::Host) return false;
  Ops& ops = model.body.ops;
  bool changed = false;
  for (Op* loop : Ops(ops)) {
    for (size_t i = 0; loop->code == Code::Loop && i < loop->operands.size(); ++i) {
      const Type type = loop->operands[i]->type;
      if (type->kind != TypeInfo::Array || !isVarying(loop->regions[0].arguments[i]) ||
          type->element.size() > kMostLeaves || std::ranges::any_of(type->element, &TypeInfo::isReference))
        continue;
      const Versions versions = VersionFinder(model, loop, i).find();
      if (versions.empty()) continue;
      changed = true;
      const Table table(module, type);
      Region before;
      Region after;
      Builder builder(module, before, loop->where);
      loop->operands[i] = table.fill(builder, loop->operands[i]);
      builder.moveTo(after);
      for (Value*& result : loop->results) {
        if (!versions.contains(result)) continue;
        Value* array = std::exchange(result, module.newValue(module.intType()));
        result->def = loop;
        if (!replaceLengths(model.body, array, result)) takeResults(table.drain(builder, result), {array});
      }
      // All but the array that `drain` now gives.
      for (Value* version : versions)
        if (!version->def || version->def->code != Code::Call) version->type = module.intType();
      Substitution replaced;
      rewrite(module, table, versions, loop->regions[0], replaced);
      substitute(loop->regions[0], replaced);
      ops.insert(std::ranges::find(ops, loop), before.ops.begin(), before.ops.end());
      ops.insert(std::ranges::find(ops, loop) + 1, after.ops.begin(), after.ops.end());
    }
  }
  return changed;
}

}  // namespace shoal::passes
