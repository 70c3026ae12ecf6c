#include "passes/pending/choose.h"

#include <algorithm>

namespace shoal::passes::pending {

using namespace ir;

namespace {

constexpr size_t kMostTrials = 32;  // each walks the whole program

bool isCycle(const Survey& survey, const Op& op) {
  return op.code == Code::Loop || (survey.follows(op) && op.callee->recursive);
}

// The outermost cycles that observe nothing and build an object, in the order in which they run.
void findQuiet(const Survey& survey, const Region& region, std::set<const Function*>& seen, Ops& quiet) {
  for (Op* op : region.ops) {
    if (isCycle(survey, *op) && !(survey.hazards.of(op) & kJudges)) {
      if (std::ranges::any_of(typesOf(op->results), &TypeInfo::isReference)) quiet.push_back(op);
      continue;
    }
    for (const Region& nested : op->regions) findQuiet(survey, nested, seen, quiet);
    if (survey.follows(*op) && seen.insert(op->callee).second)
      findQuiet(survey, op->callee->body, seen, quiet);
  }
}

// Whether no plain argument steers a recursion, so that it goes through all of a value, as an interpreter
// does.
bool visitsAll(const Plan& plan, const Function& function) {
  std::unordered_set<const Value*> given;
  for (const Value* parameter : function.parameters())
    if (plan.of(parameter).kind == Hold::Plain) given.insert(parameter);
  const auto recurs = [](const Op* op) { return op->callee && op->callee->recursive; };
  bool steered = false;
  walk(function.body, [&](Op* op) {
    if (recurs(op) ||
        std::ranges::none_of(op->operands, [&](const Value* value) { return given.contains(value); }))
      return;
    given.insert(op->results.begin(), op->results.end());
    steered |= op->code == Code::If && (contains(op, recurs) || !escapesOf(op).empty() ||
                                        std::ranges::any_of(typesOf(op->results), &TypeInfo::isReference));
  });
  return !steered;
}

// Follows the cells of one source through the program, in the order in which it runs.
class Trial {
 public:
  Trial(const Plan& plan, Op* source, const Cycles& cycles)
      : plan_(plan), survey_(plan.survey), source_(source), cycles_(cycles) {
    walk(source, [&](Op* op) {
      if (isDraw(op)) places_.insert(op->where.packed());
    });
    visit(survey_.root()->body);
  }

  bool pays() const { return read_ && !spoilt_; }
  std::set<const Op*> relays;  // those that come before a read

 private:
  struct Origin {
    size_t depth = 0;      // how many cycles enclose the value's definition
    size_t turnsWith = 0;  // the depth of the innermost observing cycle with whose turns it changes
  };

  bool isDraw(Op* op) const { return op->regions.empty() && survey_.hazards.of(op) & kRandom; }

  size_t turnsWith(const Values& values) {
    size_t depth = 0;
    for (const Value* value : values) depth = std::max(depth, origins_[value].turnsWith);
    return std::min(depth, open_.size());
  }

  void define(const Values& values, size_t turnsWith) {
    for (const Value* value : values) origins_[value] = {open_.size(), turnsWith};
  }

  // The inputs that decide which cells an operation comes to.
  Values selectorsOf(Op* op) const {
    Values inputs = op->operands;
    if (op->code == Code::Call && isCycle(survey_, *op) && visitsAll(plan_, *op->callee))
      std::erase_if(inputs, [&](const Value* input) { return plan_.of(input).kind == Hold::Plain; });
    return inputs;
  }

  // Whether each turn of a loop draws a new array from the last, so that no cell would wait for long.
  bool renews(const Op& loop) const {
    const Op* next = loop.code == Code::Loop ? nextOf(loop) : nullptr;
    return next && std::ranges::any_of(next->operands, [&](const Value* value) {
             return plan_.of(value).kind == Hold::Parts && cycles_.relays.contains(value->def) &&
                    survey_.draws(value->def);
           });
  }

  void noteRead(Value* value) {
    const Origin origin = origins_[value];
    const bool isWhole = plan_.of(value).kind == Hold::Parts;
    // It would be gone through on every turn.
    spoilt_ |= isWhole && origin.depth > 0 && !definedBy(value, Code::Load);
    const size_t depth = turnsWith({value});
    Op* cycle = depth > 0 ? open_[depth - 1] : nullptr;
    if (!cycle || around_.contains(cycle)) {
      // One far element, read on the first turn, may stand at the end of a chain.
      const Op* load = definedBy(value, Code::Load);
      const bool isFar = load && !constantOf(load->operands[1]) && readers_.size() == 1 &&
                         std::ranges::count(open_, *readers_.begin()) != 0;
      spoilt_ |= isFar || (!read_ && (isWhole || origin.depth > 0));
      return;
    }
    if (readers_.insert(cycle).second)
      spoilt_ |= contains(cycle, [&](Op* op) { return isDraw(op) && places_.contains(op->where.packed()); });
    read_ = true;
    relays.merge(passed_);
  }

  void visitInside(Op* op, size_t turnsWith) {
    const bool isCall = op->code == Code::Call;
    if (isCall && !seen_.insert(op->callee).second) return;
    const bool cycles = isCycle(survey_, *op);
    if (op == source_) around_.insert(open_.begin(), open_.end());
    if (cycles_.relays.contains(op)) passed_.insert(op);
    if (cycles) open_.push_back(op);
    if (cycles && survey_.hazards.of(op) & kJudges) {
      turnsWith = open_.size();
      spoilt_ |= renews(*op);
    }
    for (const Region& region : isCall ? std::span(&op->callee->body, 1) : std::span(op->regions)) {
      define(region.arguments, turnsWith);
      visit(region);
    }
    if (cycles) open_.pop_back();
  }

  void visit(const Region& region) {
    for (Op* op : region.ops) {
      const bool waits = plan_.waits(op);
      for (size_t i = 0; i < op->operands.size() && !waits; ++i)
        if (plan_.of(op->operands[i]).kind > plan_.taken(*op, i).kind) noteRead(op->operands[i]);
      if (!waits && op->code == Code::Load && plan_.of(op->operands[0]).kind == Hold::Parts)
        spoilt_ |= survey_.hazards.isDrawn(op->operands[1]);
      if (!waits && (!op->regions.empty() || survey_.follows(*op)))
        visitInside(op, turnsWith(selectorsOf(op)));
      define(op->results, turnsWith(op->regions.empty() ? selectorsOf(op) : freeValues({&op, 1})));
    }
  }

  const Plan& plan_;
  const Survey& survey_;
  const Op* source_;
  const Cycles& cycles_;
  std::set<int64_t> places_;  // of the source's draws, which fusion has copied to where they are read
  Ops open_;
  std::set<const Op*> around_, readers_, passed_;
  std::set<const Function*> seen_;
  std::unordered_map<const Value*, Origin> origins_;
  bool read_ = false;
  bool spoilt_ = false;
};

}  // namespace

Cycles chooseCycles(const Survey& survey) {
  Ops quiet;
  std::set<const Function*> seen;
  findQuiet(survey, survey.root()->body, seen, quiet);
  Cycles chosen;
  size_t trials = 0;
  for (Op* source : quiet) {
    if (!survey.draws(source) || ++trials > kMostTrials) continue;
    const Cycles alone{{source}, {quiet.begin(), quiet.end()}};
    const Plan plan(survey, alone);
    Trial trial(plan, source, alone);
    if (!trial.pays()) continue;
    chosen.sources.insert(source);
    chosen.relays.merge(trial.relays);
  }
  return chosen;
}

}  // namespace shoal::passes::pending
