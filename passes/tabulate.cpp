#include "passes/tabulate.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/library_calls.h"
#include "passes/placement.h"
#include "passes/rename.h"

namespace shoal::passes {

using namespace ir;

namespace {

// The row that a counted loop visits, if that is all that it reads.
Value* rowOf(Op* loop) {
  const std::optional<CountedLoop> counted = asCounted(*loop);
  const Op* length = counted ? definedBy(counted->bound, Code::Length) : nullptr;
  if (!length || constantOf(counted->from) != 0) return nullptr;
  const Values element{length->operands[0], loop->regions[0].arguments[counted->counter]};
  const bool plain = !contains(loop, [&](const Op* op) {
    if (op->code == Code::Load) return op->operands != element;
    return op != loop && op->code != Code::If && op->code != Code::Exit && op->code != Code::Next &&
           op->code != Code::Push && !isSpeculatable(*op);
  });
  return plain && escapesOf(loop).empty() ? element[0] : nullptr;
}

// Adds the operations that compute `value` from the row and from literals, if there are such.
bool addSlice(const Value* value, const Value* row, Ops& slice) {
  constexpr size_t kLongest = 64;
  Op* def = value->def;
  if (value == row || std::ranges::count(slice, def) != 0) return true;
  if (!def || def->code == Code::Global || slice.size() > kLongest) return false;
  if (!isSpeculatable(*def) && def->code != Code::Length && def->code != Code::Reserve) return false;
  for (const Value* operand : def->operands)
    if (!addSlice(operand, row, slice)) return false;
  slice.push_back(def);
  return true;
}

// From a shared array down to a row: each value after the first is loaded from the one before.
using Path = Values;

struct Context {
  bool repeated;  // it may run many times in a sweep
  bool onHost;    // uniform work here is done once for all particles
};

class Tabulator {
 public:
  explicit Tabulator(Module& module) : module_(module) {
    for (Op* op : module.model->body.ops) atTop_.insert(op);
    if (module.init) noteEarly(module.init);
  }

  bool run() {
    for (Function* function : module_.functions)
      visit(*function, function->body, {function != module_.model, function->role == Function::Role::Host});
    Ops& ops = module_.model->body.ops;
    for (Op* op : std::exchange(ops, {})) {
      ops.push_back(op);
      if (const auto made = after_.find(op); made != after_.end())
        ops.insert(ops.end(), made->second.ops.begin(), made->second.ops.end());
    }
    if (module_.init)
      module_.init->body.ops.insert(module_.init->body.ops.end() - 1, inInit_.ops.begin(), inInit_.ops.end());
    return changed_;
  }

 private:
  void noteEarly(const Function* function) {
    if (!early_.insert(function).second) return;
    walk(function->body, [&](const Op* op) {
      if (op->callee) noteEarly(op->callee);
    });
  }

  // Empty if the row has no table to be looked up in, or needs none.
  Path pathTo(Value* row, Context context) const {
    Path path{row};
    while (const Op* load = definedBy(path.front(), Code::Load)) path.insert(path.begin(), load->operands[0]);
    const Value* root = path.front();
    const bool shared = definedBy(root, Code::Global) ? module_.init != nullptr
                                                      : isUniform(root) && atTop_.contains(root->def);
    const bool onceAnyway = context.onHost && isUniform(row) && (path.size() > 1 || !context.repeated);
    return shared && !onceAnyway ? path : Path{};
  }

  void visit(const Function& function, Region& region, Context context) {
    const bool early = early_.contains(&function);
    for (Op* op : std::exchange(region.ops, {})) {
      Builder out(module_, region, op->where);
      if (callsLibrary(*op, "_is_shared")) {
        Value* row = op->operands[0];
        const bool shared = (context.onHost && isUniform(row)) || (!early && !pathTo(row, context).empty());
        takeResults(out.boolean(shared)->def, op->results);
        changed_ = true;
      } else if (op->code != Code::Loop || early || !lookUp(out, op, context)) {
        for (Region& nested : op->regions)
          visit(function, nested,
                {context.repeated || op->code == Code::Loop || op->divergent,
                 context.onHost && !op->divergent});
        region.ops.push_back(op);
      }
    }
  }

  bool lookUp(Builder& out, Op* loop, Context context) {
    Value* row = loop->results.empty() ? nullptr : rowOf(loop);
    const Path path = row ? pathTo(row, context) : Path{};
    if (path.empty()) return false;
    Ops slice;
    for (const Value* value : freeValues({&loop, 1}))
      if (!addSlice(value, row, slice)) return false;
    slice.push_back(loop);

    Values found = makeTable(out, path, slice);
    for (size_t level = 1; level < path.size(); ++level)
      found =
          out.add(Code::Load, {found[0], path[level]->def->operands[1]}, found[0]->type->element)->results;
    rename(out, found, loop->results);
    return changed_ = true;
  }

  // Gives the table as `out` can see it.
  Values makeTable(Builder& out, const Path& path, const Ops& slice) {
    const Op* source = path.front()->def;
    if (source->code != Code::Global) {
      Builder site(module_, after_[source], out.where);
      return overRows(site, path.front(), std::span(path).subspan(1), path.back(), slice);
    }
    Builder site(module_, inInit_, out.where);
    Value* root = site.value(Code::Global, {}, path.front()->type, source->integer);
    Values table = overRows(site, root, std::span(path).subspan(1), path.back(), slice);
    for (Value*& leaf : table) {
      const auto global = int64_t(module_.globals.size());
      module_.globals.push_back(leaf->type);
      site.add(Code::SetGlobal, {leaf})->integer = global;
      leaf = out.value(Code::Global, {}, leaf->type, global);
    }
    return table;
  }

  // An absent optional is null, and counts as empty.
  Values overRows(Builder& out, Value* array, std::span<Value* const> below, const Value* row,
                  const Ops& slice) {
    if (below.empty()) {
      Cloner copies(module_);
      copies.map(row, array);
      for (const Op* op : slice)
        if (Op* copy = out.region().ops.emplace_back(copies.clone(*op)); copy->code == Code::Length)
          copy->integer = 1;
      return out.region().ops.back()->results;
    }
    Types element = typesOf(slice.back()->results);
    for (size_t level = 1; level < below.size(); ++level) element = {module_.arrayOf(element)};
    const size_t leaf = positionOf(below[0]->def->results, below[0]);
    Value* length = out.value(Code::Length, {array}, module_.intType(), 1);
    Value* empty = out.value(Code::Reserve, {length}, module_.arrayOf(element));
    return out.countTo(length, {empty}, [&](Builder& body, Value* i, const Values& table) {
      Value* inner = body.add(Code::Load, {array, i}, array->type->element)->results[leaf];
      Values entry = overRows(body, inner, below.subspan(1), row, slice);
      entry.insert(entry.begin(), table[0]);
      return Values{body.value(Code::Push, entry, empty->type)};
    });
  }

  Module& module_;
  std::unordered_set<const Op*> atTop_;
  std::unordered_set<const Function*> early_;  // they run before the tables of constants are made
  std::unordered_map<const Op*, Region> after_;
  Region inInit_;
  bool changed_ = false;
};

}  // namespace

bool tabulateRows(Module& module) { return Tabulator(module).run(); }

}  // namespace shoal::passes
