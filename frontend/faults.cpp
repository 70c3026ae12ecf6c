#include "frontend/faults.h"

#include <algorithm>
#include <utility>

#include "frontend/limits.h"

namespace shoal::frontend {

void Faults::add(Location where, std::string message, std::string hint) {
  if (std::ranges::find(all_, where, &Diagnostic::where) != all_.end()) return;
  all_.push_back({where, std::move(message), std::move(hint)});
  if (all_.size() >= kMaxErrors) throwAll();
}

void Faults::stop(Location where, std::string message, std::string hint) {
  all_.push_back({where, std::move(message), std::move(hint)});
  throwAll();
}

void Faults::throwIfAny() {
  if (!all_.empty()) throwAll();
}

void Faults::throwAll() {
  std::ranges::sort(all_, {}, [](const Diagnostic& fault) { return fault.where.packed(); });
  throw Error(std::exchange(all_, {}));
}

}  // namespace shoal::frontend
