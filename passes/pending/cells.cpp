#include "passes/pending/cells.h"

#include <algorithm>

#include "ir/clone.h"
#include "passes/loops/threading.h"
#include "passes/marginalize/weaver.h"

namespace shoal::passes::pending {

using namespace ir;
using conjugate::operator+;

namespace {

// The first table has an entry for each cell.
enum Entry : uint8_t { kPlace, kJob, kRow };
constexpr int64_t kNowhere = -1;

Value* lengthOf(Builder& out, Value* array) { return out.value(Code::Length, {array}, out.module.intType()); }

Values load(Builder& out, Value* array, Value* index) {
  return out.add(Code::Load, {array, index}, array->type->element)->results;
}

void push(Builder& out, Value*& array, const Values& element) {
  array = out.value(Code::Push, Values{array} + element, array->type);
}

Value* isEmpty(Builder& out, const Values& tables, Value* cell) {
  return out.apply(Code::Eq, {load(out, tables[0], cell)[kPlace], out.integer(kNowhere)});
}

size_t cellsOf(const Job& job) { return std::max<size_t>(job.outputs.size(), 1); }
size_t needsOf(const Job& job) { return job.needs.size() + (job.follows ? 1 : 0); }

}  // namespace

Op* Cells::mark(Builder& out, Mark mark, const Values& operands, const Types& results) {
  Op* op = out.add(Code::Native, operands, results);
  marks_[op] = mark;
  return op;
}

size_t Cells::addTable(const Types& element) {
  tables_.push_back(module_.arrayOf(element));
  return tables_.size() - 1;
}

size_t Cells::tableOf(Type type) {
  const auto found = values_.find(type);
  return found != values_.end() ? found->second : values_[type] = addTable({type});
}

Value* Cells::box(Builder& out, Value* value) {
  tableOf(value->type);
  return mark(out, {Mark::Box}, {value}, {module_.intType()})->result();
}

Value* Cells::read(Builder& out, Value* cell, Type type) {
  tableOf(type);
  return mark(out, {Mark::Read}, {cell}, {type})->result();
}

void Cells::fill(Builder& out, Value* cell) { mark(out, {Mark::Read}, {cell}, {}); }

Values Cells::defer(Builder& out, Job job, const Values& operands) {
  for (const Value* value : job.needs + job.outputs) tableOf(value->type);
  firstTables_.push_back(addTable(Types(1 + needsOf(job), module_.intType())));
  for (const Value* capture : job.captures) addTable({capture->type});
  const Types cells(cellsOf(job), module_.intType());
  jobs_.push_back(std::move(job));
  return mark(out, {Mark::Defer, jobs_.size() - 1}, operands, cells)->results;
}

Value* Cells::addCell(Builder& out, Values& tables, const Values& entry) const {
  Value* cell = out.value(Code::Length, {tables[0]}, module_.intType());
  push(out, tables[0], entry);
  return cell;
}

// Gives its place.
Value* Cells::addValue(Builder& out, Values& tables, Value* value) {
  Value*& table = tables[tableOf(value->type)];
  Value* place = lengthOf(out, table);
  push(out, table, {value});
  return place;
}

Value* Cells::valueIn(Builder& out, const Values& tables, Value* cell, Type type) {
  return load(out, tables[tableOf(type)], load(out, tables[0], cell)[kPlace])[0];
}

Values Cells::ensure(Builder& out, const Values& tables, Value* cell) const {
  return emitWhen(out, isEmpty(out, tables, cell), tables,
                  [&](Builder& arm) { return arm.call(filler_, tables + Values{cell})->results; });
}

Values Cells::expand(Builder& out, const Op& op, Values& tables) {
  const Mark mark = marks_.at(&op);
  if (mark.kind == Mark::Box)
    return {addCell(out, tables, {addValue(out, tables, op.operands[0]), out.integer(0), out.integer(0)})};
  if (mark.kind == Mark::Read) {
    tables = ensure(out, tables, op.operands[0]);
    return op.results.empty() ? Values{} : Values{valueIn(out, tables, op.operands[0], op.result()->type)};
  }
  const Job& job = jobs_[mark.job];
  size_t table = firstTables_[mark.job];
  const Values entry{out.integer(kNowhere), out.integer(int64_t(mark.job)), lengthOf(out, tables[table])};
  Values cells;
  while (cells.size() < cellsOf(job)) cells.push_back(addCell(out, tables, entry));
  const auto captures = op.operands.begin() + ptrdiff_t(needsOf(job));
  push(out, tables[table], Values{cells[0]} + Values(op.operands.begin(), captures));
  for (auto capture = captures; capture != op.operands.end(); ++capture)
    push(out, tables[++table], {*capture});
  return cells;
}

// The state is the tables, and then the stack of the cells that are wanted.
void Cells::emitJob(Builder& out, size_t index, Value* row, Op* turn, Values state) {
  const Job& job = jobs_[index];
  size_t table = firstTables_[index];
  const Values cells = load(out, state[table], row);
  for (Value* need : std::span(cells).subspan(1)) {
    out.when(isEmpty(out, state, need), [&](Builder& arm) {
      Values deeper = state;
      push(arm, deeper.back(), {need});
      arm.exit(turn, deeper);
    });
  }
  Cloner copies(module_);
  for (size_t i = 0; i < job.needs.size(); ++i)
    copies.map(job.needs[i], valueIn(out, state, cells[i + 1], job.needs[i]->type));
  for (const Value* capture : job.captures) copies.map(capture, load(out, state[++table], row)[0]);
  for (const Op* op : job.ops) out.region().ops.push_back(copies.clone(*op));
  for (size_t i = 0; i < cellsOf(job); ++i) {
    Value* zero = out.integer(0);
    Value* place = job.outputs.empty() ? zero : addValue(out, state, copies[job.outputs[i]]);
    Value* cell = out.apply(Code::WrapAdd, {cells[0], out.integer(int64_t(i))});
    state[0] = out.value(Code::Store, {state[0], cell, place, zero, zero}, state[0]->type);
  }
  out.exit(turn, state);
}

// A chain of cells may be as long as the data, so it keeps a stack of its own.
void Cells::emitFiller() {
  Types parameters = tables_;
  parameters.push_back(module_.intType());
  filler_ = module_.addFunction("fill_cell", parameters, tables_);
  filler_->hint = Function::Hint::Outline;
  Builder out(module_, filler_->body);
  Values initial = filler_->parameters();
  initial.back() = out.value(Code::ArrayOf, {initial.back()}, module_.arrayOf({module_.intType()}), 1);
  Op* loop = out.loop(initial, tables_);
  out.add(Code::Return, loop->results);

  Builder body = out.inside(loop);
  const Values state = loop->regions[0].arguments;
  const Values tables(state.begin(), state.end() - 1);
  Value* top = body.apply(Code::WrapAdd, {lengthOf(body, state.back()), body.integer(-1)});
  body.when(body.apply(Code::Lt, {top, body.integer(0)}), [&](Builder& arm) { arm.exit(loop, tables); });
  const Values entry = load(body, state[0], load(body, state.back(), top)[0]);
  Op* turn = body.block(typesOf(state));
  body.add(Code::Next, turn->results);

  Builder inside = body.inside(turn);
  inside.when(inside.apply(Code::Eq, {entry[kPlace], inside.integer(kNowhere)}), [&](Builder& empty) {
    for (size_t job = 0; job < jobs_.size(); ++job)
      empty.when(empty.apply(Code::Eq, {entry[kJob], empty.integer(int64_t(job))}),
                 [&](Builder& arm) { emitJob(arm, job, entry[kRow], turn, state); });
  });
  inside.exit(turn, tables + Values{inside.value(Code::Pop, {state.back()}, state.back()->type)});
}

// The innermost region that no cell outlives, so that the tables of one turn of a loop go with it.
Region& Cells::scopeIn(Region& region, const std::unordered_set<const Op*>& carriers) const {
  const auto holdsMark = [&](Op* top) { return contains(top, [&](const Op* op) { return touches(op); }); };
  if (std::ranges::count_if(region.ops, holdsMark) != 1) return region;
  Op* holder = *std::ranges::find_if(region.ops, holdsMark);
  const auto isMarked = [&](const Region& inner) { return std::ranges::any_of(inner.ops, holdsMark); };
  if (carriers.contains(holder) || std::ranges::count_if(holder->regions, isMarked) != 1) return region;
  Region& inner = *std::ranges::find_if(holder->regions, isMarked);
  const bool runsToItsEnd = std::all_of(std::ranges::find_if(inner.ops, holdsMark), inner.ops.end() - 1,
                                        [](Op* op) { return escapesOf(op).empty(); });
  return runsToItsEnd ? scopeIn(inner, carriers) : region;
}

void Cells::thread(Region& region, const Values& tables, bool isScope) {
  const Op* last = region.ops.back();
  Substitution expansions;
  const auto visit = [&](Builder& out, Op* op, Values& now) {
    if (marks_.contains(op)) {
      const Values results = expand(out, *op, now);
      for (size_t i = 0; i < results.size(); ++i) expansions[op->results[i]] = results[i];
      return false;
    }
    if (op == last && isScope && std::ranges::any_of(jobs_, &Job::checks))
      out.countTo(lengthOf(out, now[0]), now, [&](Builder& body, Value* cell, const Values& before) {
        return ensure(body, before, cell);
      });
    if (touches(op) || (op->code == Code::Return && !isScope)) op->operands = op->operands + now;
    if (touches(op))
      for (Value*& table : now) (table = op->results.emplace_back(module_.newValue(table->type)))->def = op;
    return true;
  };
  threadVariables(module_, region, tables, [&](const Op* op) { return touches(op); }, visit);
  substitute(region, expansions);
}

void Cells::install(Function& root, const std::vector<Function*>& callees,
                    const std::unordered_set<const Op*>& carriers) {
  for (size_t known = SIZE_MAX; std::exchange(known, threaded_.size()) != threaded_.size();)
    for (const Function* callee : callees)
      walk(callee->body, [&](const Op* op) {
        if (touches(op)) threaded_.insert(callee);
      });
  emitFiller();
  Region& scope = scopeIn(root.body, carriers);
  for (Function* callee : callees) {
    if (!threaded_.contains(callee)) continue;
    Values tables;
    for (const Type type : tables_) {
      tables.push_back(callee->body.arguments.emplace_back(module_.newValue(type)));
      callee->results.push_back(type);
      callee->resultShapes.push_back(Shape::Uniform);
    }
    thread(callee->body, tables, false);
  }
  Region start;
  Builder out(module_, start, root.where);
  Values tables;
  for (const Type type : tables_) tables.push_back(out.value(Code::Reserve, {out.integer(0)}, type));
  thread(scope, tables, true);
  scope.ops.insert(scope.ops.begin(), start.ops.begin(), start.ops.end());
}

}  // namespace shoal::passes::pending
