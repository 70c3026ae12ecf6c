#include "frontend/check/effects.h"

#include <unordered_map>

#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using Use = Function::Use;

enum Effect : uint32_t {
  kDraws = 1,
  kObserves = 2,
  kReports = 4,
  kResamples = 8,
  kRemembers = 16,
  kAll = 31,
  kInvokes = 32
};

std::string_view verb(uint32_t effects) {
  if ((effects & kDraws) != 0) return "draw";
  if ((effects & kObserves) != 0) return "observe";
  if ((effects & kReports) != 0) return "use 'track' or 'passert'";
  return (effects & kResamples) != 0 ? "resample" : "use a particle's memory";
}

class Effects {
 public:
  Effects(const std::vector<Global*>& globals, Faults& faults) : faults_(faults) {
    for (Global* global : globals) {
      if (global->initializer != nullptr) owners_[global->initializer] = global;
    }
  }

  // Tarjan's (1972) strongly connected components, which come out with each after all that it uses.
  void visit(const Function* function) {
    const auto [entry, isNew] = states_.try_emplace(function);
    if (!isNew) return;
    State& state = entry->second;
    const size_t position = state.lowest = stack_.size();
    stack_.push_back(function);
    for (const Node* operation : function->operations) {
      state.possible |= operation->code == ir::Code::Invoke ? kInvokes : effectOf(*operation);
    }
    bool usesItself = false;
    for (const Use& use : function->uses) {
      visit(use.function);
      state.lowest = std::min(state.lowest, states_[use.function].lowest);
      state.possible |= states_[use.function].possible;
      usesItself = usesItself || use.function == function;
    }
    if (state.lowest < position) return;
    bool cyclic = usesItself || stack_.size() > position + 1;
    for (const Function* member : std::span(stack_).subspan(position)) {
      states_[member] = {SIZE_MAX, state.possible};
      const auto owner = owners_.find(member);
      if (owner == owners_.end()) continue;
      order.push_back(owner->second);
      if (!std::exchange(cyclic, false)) continue;
      const Function* through = stack_[member == stack_.back() ? position : stack_.size() - 1];
      faults_.add(member->where, format("'{}' is defined in terms of itself", owner->second->item->name),
                  through == member ? ""
                                    : format("the cycle passes through '{}'",
                                             through->name.substr(0, through->name.find('.'))));
    }
    stack_.resize(position);
  }

  // A closure counts as called if the code can both make it and call one of its type.
  void forbid(const Function* root, uint32_t effects, std::string_view subject, std::string_view hint) {
    visit(root);
    if ((states_[root].possible & effects) == 0) return;
    std::optional<Closures> closures;
    struct Step {
      const Function* function;
      uint32_t forbidden;
      Location blamed;  // the place in the root from which this is reached
    };
    std::set<std::pair<const Function*, uint32_t>> taken;
    for (std::vector<Step> open{{root, effects}}; !open.empty();) {
      const Step step = open.back();
      open.pop_back();
      if (step.forbidden == 0 || (states_[step.function].possible & (step.forbidden | kInvokes)) == 0 ||
          !taken.emplace(step.function, step.forbidden).second)
        continue;
      const auto blame = [&](Location here) { return step.blamed ? step.blamed : here; };
      for (const Node* operation : step.function->operations) {
        if (const uint32_t found = effectOf(*operation) & step.forbidden; found != 0) {
          faults_.add(
              blame(operation->where),
              format("{} cannot {}{}", subject, verb(found), step.blamed ? ", and this call does" : ""),
              std::string(hint));
          return;
        }
        if (operation->code != ir::Code::Invoke) continue;
        if (!closures) closures = closuresWith(root, effects);
        const auto [first, last] = closures->equal_range(operation->children.front()->type);
        for (auto each = first; each != last; ++each)
          open.push_back({each->second, step.forbidden, blame(operation->where)});
      }
      for (const Use& use : step.function->uses) {
        if (use.kind == Use::Kind::Calls) open.push_back({use.function, step.forbidden, blame(use.where)});
        if (use.kind == Use::Kind::Infers)
          open.push_back({use.function, step.forbidden & kRemembers, blame(use.where)});
      }
    }
  }

  std::vector<Global*> order;

 private:
  using Closures = std::multimap<Type, const Function*>;

  // Those that the root can come to hold, and that may have one of the effects.
  Closures closuresWith(const Function* root, uint32_t effects) {
    Closures closures;
    std::set<const Function*> seen{root};
    for (std::vector<const Function*> open{root}; !open.empty();) {
      const Function* next = open.back();
      open.pop_back();
      if (next->closureType != nullptr) closures.emplace(next->closureType, next);
      for (const Use& use : next->uses) {
        if ((states_[use.function].possible & effects) != 0 && seen.insert(use.function).second)
          open.push_back(use.function);
      }
    }
    return closures;
  }

  struct State {
    size_t lowest = 0;      // the deepest position on the stack that it reaches
    uint32_t possible = 0;  // the effects of all the code that it refers to
  };

  Faults& faults_;
  std::unordered_map<const Function*, Global*> owners_;
  std::unordered_map<const Function*, State> states_;
  std::vector<const Function*> stack_;
};

}  // namespace

uint32_t effectOf(const Node& operation) {
  const uint32_t traits = ir::info(operation.code).traits;
  switch (operation.code) {
    case ir::Code::Track: return kReports;
    case ir::Code::Checkpoint: return kResamples;
    case ir::Code::CallOuter: return kRemembers;
    case ir::Code::SetVariable: return operation.text == "passert" ? kReports : kRemembers;
    default:
      return ((traits & ir::kDraws) != 0 ? kDraws : 0U) | ((traits & ir::kWeighs) != 0 ? kObserves : 0U);
  }
}

std::vector<Global*> checkEffects(const std::vector<Global*>& globals,
                                  const std::vector<Instance*>& distributions,
                                  const std::set<const Function*>& functions, Faults& faults) {
  Effects effects(globals, faults);
  for (const Global* global : globals) {
    if (global->initializer == nullptr) continue;
    effects.forbid(global->initializer, kAll,
                   global->item->kind == ast::Item::Kind::Data ? "the default of an input" : "a constant",
                   "it is computed once for all particles; move it into 'model { }'");
  }
  for (const Instance* distribution : distributions) {
    for (const auto& [name, method] : distribution->methods) {
      effects.forbid(method, kAll & ~kRemembers & ~(name == "sample" ? kDraws : 0U),
                     format("the method '{}'", name), {});
    }
  }
  for (const Function* function : functions) {
    for (const Use& use : function->uses) {
      if (use.kind == Use::Kind::Infers) {
        effects.forbid(use.function, kReports, "the body of 'infer'",
                       "only the model's own posterior is reported");
      }
    }
  }
  return effects.order;
}

}  // namespace shoal::frontend
