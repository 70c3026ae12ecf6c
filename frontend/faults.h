// Collects a program's faults, so that one run reports several.
#pragma once

#include <vector>

#include "support/diagnostic.h"

namespace shoal::frontend {

class Faults {
 public:
  // Keeps only the first fault at each place. Throws once there are kMaxErrors.
  void add(Location where, std::string message, std::string hint = {});
  // For a fault after which the work cannot go on.
  [[noreturn]] void stop(Location where, std::string message, std::string hint = {});
  void throwIfAny();
  size_t count() const { return all_.size(); }

 private:
  [[noreturn]] void throwAll();

  std::vector<Diagnostic> all_;
};

}  // namespace shoal::frontend
