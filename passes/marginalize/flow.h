// Finds which values may be symbolic, and of what kind.
//
// A value has a slot for each real and each array in its type, outermost first. The fields of a sum's case,
// and the particle's variables, have one set of slots for the whole program. Kinds flow forward along edges
// from the draws that a conjugate observation can reach. Wherever a kind goes no further, the rewriter
// realises the value.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "passes/marginalize/copy.h"
#include "passes/marginalize/rules.h"

namespace shoal::passes::conjugate {

using Slot = int;
constexpr Slot kNoSlot = -1;

int slotCount(ir::Type type);

struct SlotInfo {
  Kinds kind = kConcrete;  // at most one, once solved
  Kinds wanted = 0;        // those that would reach a conjugate observation from here
  Kinds allowed = kAnyKind;
  bool stored = false;              // in an object or a variable
  bool global = false;              // in a sum or a variable, so that liveness cannot see it
  bool opaque = false;              // its value comes from outside the analysis
  bool mixed = false;               // may also hold a concrete value
  bool transformed = false;         // may hold something other than the variable itself
  std::vector<const ir::Op*> uses;  // that need its value, unless a rule takes it
  std::vector<size_t> in, out;
};

struct Edge {
  Slot from, to;
  Step step;
  const ir::Op* op;
  bool cut = false;
};

// A parameter of a child that a pair's rule could take.
struct Link {
  const Pair* pair;
  Slot slot;
  bool cut = false;
};

// A draw or observation of a prior or a child.
struct Site {
  const ir::Op* op;
  const ir::Op* make;
  const ir::Function* function;
  const Prior* prior = nullptr;
  Slot drawn = kNoSlot;  // of the prior's symbolic part
  std::vector<Link> links;
  bool symbolic = false;
  std::string refusal;  // why it is not, whatever reaches it

  bool isVector() const { return builtBy(*make) == "MvNormal"; }
};

class Flow {
 public:
  Flow(const ir::Module& module, const Copy& copy, const ir::Effects& effects);

  // Run it again after cutting a link or refusing a site.
  void solve();

  const SlotInfo& operator[](Slot slot) const { return slots_[slot]; }
  Slot slotsInAll() const { return Slot(slots_.size()); }
  Kinds kind(Slot slot) const { return slot == kNoSlot ? kConcrete : slots_[slot].kind; }

  // The first slot of each.
  Slot of(const ir::Value* value) const;
  Slot ofResults(const ir::Function* function) const { return results_.at(function); }
  Slot ofFields(ir::Type sum, int64_t index) const { return fields_.at({sum, index}); }
  Slot ofVariable(int64_t index) const { return variables_[index]; }

  const std::vector<Edge>& edges() const { return edges_; }
  bool carries(const Edge& edge) const;
  // The edge by which an operand of arithmetic stays symbolic, if it does.
  const Edge* passing(const ir::Op& op, size_t operand) const;

  std::vector<Site>& sites() { return sites_; }
  const std::vector<Site>& sites() const { return sites_; }
  const Site* siteAt(const ir::Op& op) const;
  // The site's link to a symbolic parent of one of these kinds.
  const Link* parent(const Site& site, Kinds kinds) const;

 private:
  friend class FlowBuilder;

  void findWanted();
  void findKinds();
  bool cutProducts();
  bool settleConflicts();
  void findForms();

  bool weighs_;
  std::vector<SlotInfo> slots_;
  std::vector<Edge> edges_;
  std::vector<Site> sites_;
  std::unordered_map<const ir::Value*, Slot> values_;
  std::unordered_map<const ir::Function*, Slot> results_;
  std::map<std::pair<ir::Type, int64_t>, Slot> fields_;
  std::vector<Slot> variables_;
  std::unordered_map<const ir::Op*, std::vector<size_t>> arithmetic_;  // an edge for each operand
  std::unordered_map<const ir::Op*, size_t> siteIndex_;
};

}  // namespace shoal::passes::conjugate
