// Which parts of the running particle a function touches, through everything that it calls. That decides what
// is written to the Lane around a call, whether a call can run once for a whole gang, and a kernel's flags.
#pragma once

#include <unordered_map>

#include "ir/ir.h"

namespace shoal::codegen {

enum Touch : uint32_t {
  kStream = 1U << 0,
  kWeight = 1U << 1,  // reads it, at least
  kSlot = 1U << 2,
  kSite = 1U << 3,  // may report a fault at the caller's place
  kAddsWeight = 1U << 4,
  kWantsCheckpoint = 1U << 5,
  kPrints = 1U << 6,
  kRecurses = 1U << 7,
  kParticleState = kStream | kWeight | kSlot,
};

class Reach {
 public:
  explicit Reach(const ir::Module& module);

  // Masks of Touches. That of an operation leaves out its regions.
  uint32_t of(const ir::Function& function) const { return touches_.at(&function); }
  uint32_t of(const ir::Op& op) const;
  uint32_t within(const ir::Function& stage) const;  // without the stages that it hands over to

 private:
  std::unordered_map<const ir::Function*, uint32_t> touches_;
};

}  // namespace shoal::codegen
