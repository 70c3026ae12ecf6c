#include "passes/queries.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_set>
#include <utility>

#include "ir/clone.h"
#include "passes/library_calls.h"
#include "passes/loops/threading.h"
#include "passes/placement.h"
#include "passes/queries/runs.h"

namespace shoal::passes {

using namespace ir;

namespace {

// How many runs cost less than the runtime's remembered answer would be worth: with varying reals it is
// unlikely to be asked for again, and otherwise it is one look-up.
constexpr double kMostContinuousRuns = 1024;
constexpr double kMostDiscreteRuns = 16;
constexpr size_t kMostReaders = 3;  // each of which makes all the runs again

bool holdsReals(Type type) {
  return type->kind == TypeInfo::Real || std::ranges::any_of(type->element, holdsReals);
}

// A sum of weights, as `total` times exp(`top`). It starts as 1 times exp(-inf).
struct LogSum {
  Value* top;
  Value* total;

  // Gives the new term on the scale of the new total.
  Value* add(Builder& out, Value* logWeight) {
    constexpr double kNegligible = -700;  // exp is slow where it underflows
    Value* gap = out.apply(Code::Neg, {out.apply(Code::Abs, {out.apply(Code::Sub, {logWeight, top})})});
    Value* lesser = out.apply(Code::Exp, {out.apply(Code::Max, {gap, out.real(kNegligible)})});
    Value* leads = out.apply(Code::Lt, {top, logWeight});
    Value* term = out.apply(Code::Select, {leads, out.real(1), lesser});
    total = out.apply(Code::Add,
                      {out.apply(Code::Select, {leads, out.apply(Code::Mul, {total, lesser}), total}), term});
    top = out.apply(Code::Max, {top, logWeight});
    return term;
  }
};

// A query and what the library does with its answer (rt/library/distributions/posterior.ppl).
struct Posterior {
  Op* query;
  double mostRuns;
  Op* merge = nullptr;
  Op* sums = nullptr;
  Ops readers;  // densities and draws; the query itself stands for its evidence
};

// One reader's loops. Their state is the LogSum of all runs, and then that of the runs that match, or the run
// that has been drawn so far (weighted reservoir sampling: Chao 1982).
class Reading {
 public:
  Reading(Module& module, const Posterior& posterior, Op* reader)
      : module_(module),
        posterior_(posterior),
        reader_(reader),
        draws_(callsLibrary(*reader, "_posterior_draw")),
        asks_(callsLibrary(*reader, "_posterior_logpdf")),
        results_(draws_ || asks_ ? reader->results : Values{reader->results.back()}) {}

  Op* emit(Builder& out) {
    Values state{out.real(-INFINITY), out.real(1)};
    if (asks_) state = {state[0], state[1], state[0], state[1]};
    for (size_t i = 0; draws_ && i < results_.size(); ++i) state.push_back(out.zero(results_[i]->type));
    state = emitRuns(out, *posterior_.query->callee, posterior_.query->operands, state, posterior_.mostRuns,
                     std::bind_front(&Reading::visit, this));

    Op* solved = out.branch(out.apply(Code::Lt, {out.real(-INFINITY), state[0]}), typesOf(results_));
    Builder yes = out.inside(solved);
    yes.exit(solved, draws_ ? Values(state.begin() + 2, state.end()) : Values{logOf(yes, state)});
    Builder no = out.inside(solved, 1);
    no.exit(solved, askRuntime(no));
    return solved;
  }

  const Values& results() const { return results_; }

 private:
  Value* logOf(Builder& out, const Values& state) const {
    Value* top = asks_ ? out.apply(Code::Sub, {state[2], state[0]}) : state[0];
    Value* total = asks_ ? out.apply(Code::Div, {state[3], state[1]}) : state[1];
    return out.apply(Code::Add, {top, out.apply(Code::Log, {total})});
  }

  Values visit(Builder& out, Value* value, Value* logWeight, const Values& state) {
    Value* logWeights = out.value(Code::ArrayOf, {logWeight}, module_.arrayOf({module_.realType()}), 1);
    // On arrays of one run the library's code folds to its test for NaN, and to one comparison.
    Values merged = callInline(out, *posterior_.merge, {value, logWeights});
    LogSum all{state[0], state[1]};
    Value* term = all.add(out, logWeight);
    Values rest(state.begin() + 2, state.end());
    if (asks_) {
      merged.push_back(out.real(0));
      merged.insert(merged.end(), reader_->operands.begin() + int(merged.size()), reader_->operands.end());
      Value* share = callInline(out, *reader_, merged)[0];
      rest = emitWhen(out, out.apply(Code::Ne, {share, out.real(-INFINITY)}), rest, [&](Builder& arm) {
        LogSum matching{rest[0], rest[1]};
        matching.add(arm, share);
        return Values{matching.top, matching.total};
      });
    } else if (draws_) {
      Value* point = out.apply(Code::Mul, {out.apply(Code::RandomUniform, {}), all.total});
      rest = emitWhen(out, out.apply(Code::Le, {point, term}), rest, [&](Builder& arm) {
        return arm.add(Code::Load, {value, arm.integer(0)}, value->type->element)->results;
      });
    }
    rest.insert(rest.begin(), {all.top, all.total});
    return rest;
  }

  Values callInline(Builder& out, const Op& like, const Values& arguments) {
    Function* copy = Cloner(module_).clone(*like.callee);
    copy->hint = Function::Hint::Inline;
    return out.call(copy, arguments)->results;
  }

  // The code as it was, in a function of its own so that the loops keep their vector lanes.
  Values askRuntime(Builder& out) {
    Ops ops{posterior_.query, posterior_.merge};
    if (draws_) ops.push_back(posterior_.sums);
    if (draws_ || asks_) ops.push_back(reader_);
    const Values inputs = freeValues(ops);
    Function* function = module_.addFunction("query", typesOf(inputs), typesOf(results_));
    function->hint = Function::Hint::Lanewise;
    Cloner copies(module_);
    copies.map(inputs, function->parameters());
    for (const Op* op : ops) function->body.ops.push_back(copies.clone(*op));
    Builder(module_, function->body).add(Code::Return, copies[results_]);
    return out.call(function, inputs)->results;
  }

  Module& module_;
  const Posterior& posterior_;
  Op* reader_;
  bool draws_;
  bool asks_;
  Values results_;
};

class Speller {
 public:
  Speller(Module& module, Function& function) : module_(module), function_(function) {
    survey(function.body, nullptr);
  }

  void dropUnread() {
    for (const Op* sums : sums_)
      if (!users_.contains(sums->result())) dropped_.insert(sums);
  }

  void plan(const Effects& effects) {
    for (Op* query : queries_) {
      Posterior posterior{query, mostRunsOf(*query)};
      if (posterior.mostRuns == 0 || !findReaders(posterior) || !hasPlainRuns(*query->callee, effects))
        continue;
      dropped_.insert({query, posterior.merge, posterior.sums});
      for (const Op* reader : posterior.readers) readings_[reader] = posterior;
    }
  }

  bool apply() {
    if (!dropped_.empty()) rewrite(function_.body);
    // The runtime's copy of a query reads the same values as before, so they change hands only now.
    for (const auto& [op, results] : made_) takeResults(op, results);
    return !made_.empty();
  }

 private:
  void survey(const Region& region, const Op* loop) {
    for (Op* op : region.ops) {
      loops_[op] = loop;
      for (const Value* operand : op->operands) users_[operand].push_back(op);
      if (op->code == Code::InferExact) queries_.push_back(op);
      if (callsLibrary(*op, "_posterior_sums")) sums_.push_back(op);
      for (const Region& nested : op->regions) survey(nested, op->code == Code::Loop ? op : loop);
    }
  }

  double mostRunsOf(const Op& query) const {
    const auto isContinuous = [](const Value* capture) {
      return !isUniform(capture) && holdsReals(capture->type);
    };
    if (std::ranges::any_of(query.operands, isContinuous)) return kMostContinuousRuns;
    bool pays = function_.role == Function::Role::Host && !std::ranges::all_of(query.operands, isUniform);
    walk(query.callee->body, [&](const Op* op) { pays &= !op->callee && op->code != Code::Loop; });
    return pays ? kMostDiscreteRuns : 0;
  }

  // False if anything else has the answer's arrays, or if a loop could read them many times.
  bool findReaders(Posterior& posterior) {
    Values arrays{posterior.query->results[0], posterior.query->results[1]};
    Ops& readers = posterior.readers;
    for (size_t next = 0; next < arrays.size(); ++next) {
      for (Op* user : users_[arrays[next]]) {
        if (user == posterior.merge || user == posterior.sums || std::ranges::count(readers, user) != 0)
          continue;
        if (loops_[user] != loops_[posterior.query]) return false;
        // One that `marginalize` has given beliefs to realise has more results.
        if ((callsLibrary(*user, "_posterior_logpdf") && user->results.size() == 1) ||
            callsLibrary(*user, "_posterior_draw")) {
          readers.push_back(user);
          continue;
        }
        if (callsLibrary(*user, "_posterior_merge"))
          posterior.merge = user;
        else if (callsLibrary(*user, "_posterior_sums"))
          posterior.sums = user;
        else
          return false;
        arrays.insert(arrays.end(), user->results.begin(), user->results.end());
      }
    }
    const Value* evidence = posterior.query->results[2];
    const auto isOwn = [&](const Op* user) {
      return user == posterior.sums ||
             (std::ranges::count(readers, user) != 0 && std::ranges::count(user->operands, evidence) == 1);
    };
    if (readers.empty() || !std::ranges::all_of(users_[evidence], isOwn)) readers.push_back(posterior.query);
    return posterior.merge && readers.size() <= kMostReaders;
  }

  void rewrite(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      for (Region& nested : op->regions) rewrite(nested);
      if (const auto found = readings_.find(op); found != readings_.end()) {
        Builder out(module_, region, op->where);
        Reading reading(module_, found->second, op);
        made_.emplace_back(reading.emit(out), reading.results());
      } else if (!dropped_.contains(op)) {
        region.ops.push_back(op);
      }
    }
  }

  Module& module_;
  Function& function_;
  std::unordered_map<const Value*, Ops> users_;
  std::unordered_map<const Op*, const Op*> loops_;  // the innermost around each operation
  Ops queries_;
  Ops sums_;
  std::unordered_map<const Op*, Posterior> readings_;
  std::unordered_set<const Op*> dropped_;
  std::vector<std::pair<Op*, Values>> made_;
};

}  // namespace

bool spellOutQueries(Module& module, Variant::Form form) {
  const Effects effects(module);
  std::deque<Speller> spellers;
  for (Function* function : module.functions) {
    const auto isQuery = [](const Op* op) {
      return op->code == Code::InferExact || op->code == Code::InferSmc;
    };
    if (std::ranges::none_of(function->body.ops, [&](Op* op) { return contains(op, isQuery); })) continue;
    Speller& speller = spellers.emplace_back(module, *function);
    speller.dropUnread();
    // An enumerated model's reals take few values, and a lanewise function is where a query has already ended
    // up.
    if (form != Variant::Form::Enumerated && function->hint != Function::Hint::Lanewise)
      speller.plan(effects);
  }
  bool changed = false;
  for (Speller& speller : spellers) changed |= speller.apply();
  return changed;
}

}  // namespace shoal::passes
