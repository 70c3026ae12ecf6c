#include "passes/pending/rewrite.h"

#include <algorithm>

#include "ir/clone.h"
#include "passes/pending/convert.h"

namespace shoal::passes::pending {

using namespace ir;

namespace {

class Rewriter {
 public:
  Rewriter(Module& module, const Plan& plan) : module_(module), plan_(plan), survey_(plan.survey) {
    for (const Function* function : survey_.copy.functions)
      walk(function->body, [&](const Op* op) {
        for (const Value* operand : op->operands) ++uses_[operand];
      });
  }

  void run(Function& root) {
    root.body.ops.clear();
    emit(survey_.root()->body, root.body, nullptr);
    for (size_t i = 0; i < sources_.size(); ++i)
      emit(sources_[i]->body, callees_.at(sources_[i])->body, nullptr);
    std::vector<Function*> functions = converter_.functions;
    for (const Function* source : sources_) functions.push_back(callees_.at(source));
    cells_.install(root, functions, carriers_);
  }

 private:
  Type typeOf(const Value* source) { return converter_.typeOf(source->type, plan_.of(source)); }

  Function* originalOf(Function* callee) const {
    const auto found = survey_.copy.originals.find(callee);
    return found == survey_.copy.originals.end() ? callee : found->second;
  }

  Function* calleeFor(const Op& call) {
    const Function* source = call.callee;
    if (!survey_.follows(call) || !plan_.changes(source)) return originalOf(call.callee);
    Function*& callee = callees_[source];
    if (callee) return callee;
    Types parameters;
    for (const Value* parameter : source->parameters()) parameters.push_back(typeOf(parameter));
    Types results = source->results;
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = converter_.typeOf(results[i], plan_.ofResult(source, i));
    callee = module_.addFunction(originalOf(call.callee)->name, parameters, results);
    callee->where = source->where;
    callee->hint = source->recursive ? Function::Hint::Outline : source->hint;
    sources_.push_back(source);
    return callee;
  }

  // A value is read where it is defined, so once, and under no more varying control than it has to be.
  Value* operandAs(Builder& out, Value* source, const Hold& hold) {
    const Hold held = plan_.of(source);
    if (held.kind <= hold.kind) return converter_.convert(out, copies_[source], source->type, held, hold);
    Value*& plain = plain_[source];
    Builder home(module_, *homes_.at(source), out.where);
    if (!plain) plain = converter_.convert(home, copies_[source], source->type, held, {});
    return converter_.convert(out, plain, source->type, {}, hold);
  }

  // Makes one job of these operations. `guard` is the cell of the latest job that has checks.
  void defer(Region& to, Ops ops, Value*& guard) {
    if (ops.empty()) return;
    Builder out(module_, to, ops.back()->where);
    Job job{.follows = guard != nullptr};
    std::unordered_map<const Value*, size_t> usesInside;
    for (Op* op : ops) {
      job.checks |= (survey_.hazards.of(op) & kChecks) != 0;
      walk(op, [&](Op* nested) {
        for (const Value* operand : nested->operands) ++usesInside[operand];
        nested->callee = originalOf(nested->callee);
      });
    }
    for (const Op* op : ops)
      std::ranges::copy_if(op->results, std::back_inserter(job.outputs),
                           [&](const Value* result) { return uses_[result] > usesInside[result]; });
    for (Value* input : freeValues(ops)) {
      if (isRecomputed(input)) {
        job.ops.push_back(input->def);
      } else {
        (plan_.of(input).kind == Hold::Cell ? job.needs : job.captures).push_back(input);
      }
    }
    job.ops.insert(job.ops.end(), ops.begin(), ops.end());
    Values operands = copies_[job.needs];
    if (guard) operands.push_back(guard);
    std::ranges::copy(copies_[job.captures], std::back_inserter(operands));

    const Values cells = cells_.defer(out, job, operands);
    copies_.map(job.outputs, cells);
    for (const Value* output : job.outputs) homes_[output] = &to;
    if (job.checks) guard = cells[0];
  }

  // Whether it may go wrong, without a message of its own, where a check before it has not run.
  bool reliesOnChecks(Op* op) const {
    const bool trusts = op->code == Code::Sample || op->code == Code::Observe || op->code == Code::Invoke ||
                        op->code == Code::Call || op->code == Code::Pop || op->code == Code::Fields ||
                        op->code == Code::Reserve || op->code == Code::Native || op->code == Code::Extern;
    return trusts && !survey_.follows(*op) && std::ranges::any_of(op->operands, [&](const Value* value) {
             return survey_.hazards.isDrawn(value);
           });
  }

  void emitNow(Op* op, Region& to, Value* guard) {
    Builder out(module_, to, op->where);
    if (guard && reliesOnChecks(op)) cells_.fill(out, guard);
    Values operands;
    for (size_t i = 0; i < op->operands.size(); ++i)
      operands.push_back(operandAs(out, op->operands[i], plan_.taken(*op, i)));
    Op* twin = copies_.shell(*op);
    twin->operands = std::move(operands);
    if (op->callee) twin->callee = calleeFor(*op);
    for (size_t i = 0; i < op->results.size(); ++i)
      twin->results[i]->type = converter_.typeOf(op->results[i]->type, plan_.given(*op, i));
    for (size_t i = 0; i < op->regions.size(); ++i) {
      for (Value* argument : op->regions[i].arguments)
        if (plan_.of(argument).kind != Hold::Plain) carriers_.insert(twin);
      emit(op->regions[i], twin->regions[i], guard);
    }
    to.ops.push_back(twin);
    for (size_t i = 0; Value * result : op->results) {
      copies_.map(result, converter_.convert(out, copies_[result], result->type, plan_.given(*op, i++),
                                             plan_.of(result)));
      homes_[result] = &to;
    }
  }

  void emit(const Region& from, Region& to, Value* guard) {
    copies_.map(from.arguments, to.arguments);
    for (Value* argument : from.arguments) {
      copies_[argument]->type = typeOf(argument);
      homes_[argument] = &to;
    }
    Ops waiting;
    for (Op* op : from.ops) {
      if (plan_.waits(op)) {
        waiting.push_back(op);
        continue;
      }
      const auto isWaiting = [&](const Value* value) { return std::ranges::count(waiting, value->def) != 0; };
      if (!op->regions.empty() || op->has(kEnds) || reliesOnChecks(op) ||
          std::ranges::any_of(op->operands, isWaiting))
        defer(to, std::exchange(waiting, {}), guard);
      emitNow(op, to, guard);
    }
  }

  Module& module_;
  const Plan& plan_;
  const Survey& survey_;
  Cells cells_{module_};
  Converter converter_{module_, plan_, cells_};
  Cloner copies_{module_};
  std::unordered_map<const Value*, size_t> uses_;
  std::unordered_map<const Value*, Region*> homes_;
  Substitution plain_;
  std::unordered_map<const Function*, Function*> callees_;
  std::vector<const Function*> sources_;
  std::unordered_set<const Op*> carriers_;
};

}  // namespace

void rewrite(Module& module, Function& root, const Plan& plan) { Rewriter(module, plan).run(root); }

}  // namespace shoal::passes::pending
