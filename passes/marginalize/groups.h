// Draws whose values can meet form a group, which has one store of beliefs. This chooses how each is held.
#pragma once

#include <memory>

#include "ir/liveness.h"
#include "passes/marginalize/flow.h"

namespace shoal::passes::conjugate {

using GroupId = int;
constexpr GroupId kNoGroup = -1;
using GroupSet = std::set<GroupId>;

struct Group {
  enum class Tier : uint8_t {
    Single,  // one belief is in use at a time, and it is held in SSA values
    Table,   // an array of independent beliefs
    Graph,   // Gaussians that depend on one another
  };

  std::vector<const Site*> draws;
  std::vector<const Site*> members;  // of Gaussians: their draws and their children
  Tier tier = Tier::Single;
  bool global = false;       // some value of it is in a sum or a variable
  bool aliased = false;      // some multiple of a variable is stored
  bool joint = false;        // some value has several parents, or some draw has one
  GroupId scale = kNoGroup;  // the inverse gamma of which all these Gaussians' variances are multiples
  bool ownScales = false;  // `scale` is a table, and each belief says which of them it is in units of, if any
  bool dense = false;      // a graph that is held as one joint Gaussian
  bool hasPaths = false;   // of a dense one: some slot holds tickets
  bool blocks = false;     // a table of Gaussians that depend on one another only within a vector
  bool rationed = false;   // a graph that draws a mean rather than grow very wide

  const Prior& prior() const { return *draws[0]->prior; }
  bool isGaussian() const { return prior().kind == kGaussian; }
};

class Groups {
 public:
  Groups(const Flow& flow, const Copy& copy);

  const std::vector<Group>& all() const { return groups_; }
  const Group& operator[](GroupId id) const { return groups_[id]; }
  GroupId of(Slot slot) const { return slot == kNoSlot ? kNoGroup : ofSlot_[slot]; }
  // The group of the Gaussian that a site draws, or of its mean.
  GroupId gaussiansAt(const Site& site) const;
  // The stores that a function needs, for itself or its callees.
  const GroupSet& usedBy(const ir::Function* function) const { return used_.at(function); }

  // Whether a slot is part of a dense group's path, and so holds tickets instead of handles.
  bool isPath(Slot slot) const { return paths_.contains(slot); }

  // The graphs and tables that grow in a loop.
  GroupSet growingIn(const ir::Op& loop) const;
  // Whether all the values of the group that are in use are the function's own, where liveness can see them.
  bool isLocal(GroupId id, const ir::Function* function) const {
    return !groups_[id].global && !heldAbove_.at(function).contains(id);
  }
  const ir::ValueSet& liveThrough(const ir::Function* function, const ir::Op& loop) const {
    return liveness_.at(function)->through(&loop);
  }

  void addGroupsOf(const ir::Value* value, GroupSet& set) const;

  // Cuts the links to a variance that cannot stay symbolic beside the mean. Returns whether there was one.
  bool cutUnscaled(Flow& flow) const;
  void refuse(Flow& flow, const GroupSet& ids, const std::string& reason) const;
  // Once the flow is final: decides which graphs are dense, which rationed, and which only a table of blocks.
  void chooseJoint(const ir::Effects& effects);

 private:
  std::unordered_set<const ir::Op*> findScans(GroupId id) const;
  std::optional<std::set<Slot>> findPaths(GroupId id) const;
  bool carriesSums(GroupId id, const ir::Function* function, const ir::Region& region) const;
  bool isRealisedLast(GroupId id) const;
  void unite();
  void findUses();
  void findHeld();
  void choose(GroupId id);
  void chooseScale(GroupId id);
  GroupSet heldAcross(const ir::Function* function, const ir::Op* op) const;
  bool isUnusedAt(GroupId id, const Group& drawn) const;

  const Flow& flow_;
  const Copy& copy_;
  std::vector<Group> groups_;
  std::vector<GroupId> ofSlot_;
  std::set<Slot> paths_;
  std::unordered_map<const ir::Function*, GroupSet> used_;
  std::unordered_map<const ir::Function*, GroupSet> heldAbove_;  // by callers, across the call
  std::unordered_map<const ir::Function*, std::unique_ptr<ir::Liveness>> liveness_;
  std::unordered_set<const ir::Op*> once_;  // the root's operations outside its loops
};

}  // namespace shoal::passes::conjugate
