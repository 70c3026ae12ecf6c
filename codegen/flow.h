// How the lanes of a gang move through the `if`s, `block`s and `loop`s of a vector function.
//
// Where lanes can part, the construct *gathers*: lanes that leave it wait at its end, and the code goes on
// with the others. Everything else is a real branch that the whole gang takes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/ir.h"

namespace shoal::codegen {

struct Flow {
  bool gathers = false;
  bool leaks = false;  // some lane that enters may die in it, be handed over, or exit past its end
  // The arm of a varying `if` that no lane survives. Once any lane takes it the run is over, so the other
  // arm keeps its mask and nothing is gathered.
  std::optional<size_t> fatalArm;
};

class Flows {
 public:
  Flows() = default;  // of scalar code, in which nothing gathers
  explicit Flows(const ir::Function& function) { analyze(function.body); }

  Flow of(const ir::Op& construct) const;

 private:
  using Targets = std::vector<const ir::Op*>;  // null stands for death or a stage
  Targets analyze(const ir::Region& region);
  Targets analyze(const ir::Op& construct);

  std::unordered_map<const ir::Op*, Flow> flows_;
};

// Whether the arm of a varying `if` can run with no active lane, and costs less than a branch around it.
bool runsUnguarded(const ir::Region& arm);

}  // namespace shoal::codegen
