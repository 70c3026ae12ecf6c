// Which values, and which control, depend on a chosen set of values or on draws. It follows one function, and
// takes a call's results to depend on all its arguments.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "ir/effects.h"
#include "ir/structure.h"

namespace shoal::passes {

class Dependence {
 public:
  enum Level : uint8_t { kNone, kElements /* of an array, but not its length */, kWhole };
  enum class Draws : uint8_t { Given, Sources, SourcesButParameters };
  using Conditions = std::unordered_map<const ir::Value*, bool>;

  Dependence(const ir::Effects& effects, Draws draws, const Conditions* assumed = nullptr)
      : effects_(effects), draws_(draws), assumed_(assumed) {}

  Level of(const ir::Value* value) const;
  void set(const ir::Value* value, Level level) { levels_[value] = level; }

  // Propagates through these operations. A `next` among them passes nothing on.
  void follow(std::span<ir::Op* const> ops);
  // Through all the steps of a loop that is under way, which define its inner values anew.
  void followSteps(const ir::Op& loop);

  // Of an `if`, `block` or `loop`: the path through it is dependent.
  bool steers(const ir::Op* construct) const { return steered_.contains(construct); }
  // Of all that has been followed: whether some draw is made depends, or else some density or weight does.
  bool steersDraws() const { return steersDraws_; }
  bool reachesDensity() const { return reachesDensity_; }

 private:
  void raise(const ir::Value* value, Level level);
  void join(const ir::Values& to, const ir::Values& from);
  void steer(const ir::Op* construct);
  void visit(std::span<ir::Op* const> ops, bool steered);
  void visitConstruct(const ir::Op& op, bool steered);
  void exit(const ir::Op& op);
  void compute(const ir::Op& op, bool steered);
  Level built(const ir::Op& op) const;

  const ir::Effects& effects_;
  Draws draws_;
  const Conditions* assumed_;
  std::unordered_map<const ir::Value*, Level> levels_;
  std::unordered_set<const ir::Op*> steered_;
  std::vector<const ir::Op*> path_;
  bool changed_ = false;
  bool steersDraws_ = false;
  bool reachesDensity_ = false;
};

}  // namespace shoal::passes
