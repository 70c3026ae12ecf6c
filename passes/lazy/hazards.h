// What stops two operations from changing places, besides the values that one needs from the other.
#pragma once

#include <initializer_list>
#include <span>
#include <unordered_set>

#include "ir/effects.h"

namespace shoal::passes {

// The `make` of a draw's or an observation's distribution if that is the library's, and so of known habits.
const ir::Op* libraryDistribution(const ir::Op& op);
bool isFamily(const ir::Op& op, std::initializer_list<std::string_view> names);

enum Hazard : uint32_t {
  kRandom = 1U << 0,
  kJudges = 1U << 1,   // adds weight
  kKills = 1U << 2,    // which may be zero
  kGuarded = 1U << 3,  // relies on the checks before it
  kUnsafe = 1U << 4,   // may raise, so a particle that has died must not run it
  kChecks = 1U << 5,   // and no observation may keep a particle from that error
  kAsserts = 1U << 6,  // which is the user's own
  kEndless = 1U << 7,  // may never finish
  kStateful = 1U << 8,
  kPrints = 1U << 9,
  kResamples = 1U << 10,
  kBarrier = 1U << 11,  // a `track`, or a way out of the region
};

// The hazards that an operation with those of `later` must stay behind.
uint32_t mustFollow(uint32_t later);

class Hazards {
 public:
  explicit Hazards(const ir::Module& module);

  // Includes the operation's regions and callees.
  uint32_t of(ir::Op* op);
  // A cheap forecast of the shapes: whether a value is likely to differ between particles.
  bool isDrawn(const ir::Value* value) const { return drawn_.contains(value); }
  // Must be called on operations that are new or have changed.
  void learn(std::span<ir::Op* const> ops);

 private:
  uint32_t within(const ir::Op& op, bool inLibrary);
  uint32_t own(const ir::Op& op, bool inLibrary) const;
  uint32_t of(const ir::Function* function);
  void spread(std::span<ir::Op* const> ops, const ir::Op* owner, size_t divergence);
  void mark(const ir::Values& to, const ir::Values& from, bool all);

  ir::Effects effects_;
  std::unordered_map<const ir::Op*, uint32_t> ops_;
  std::unordered_map<const ir::Function*, uint32_t> functions_;
  std::unordered_set<const ir::Value*> drawn_;
  std::vector<const ir::Op*> path_;
};

}  // namespace shoal::passes
