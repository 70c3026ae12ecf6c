// One call of `infer`, as the drivers of the methods see it.
#pragma once

#include <memory>
#include <vector>

#include "rt/methods/run.h"

namespace shoal::rt {

class Job {
 public:
  Job(Model& model, const Settings& settings, const Observers& observers);  // compiles the variants
  Job(Model& model, const Settings& settings, const Observers& observers, std::vector<Variant> variants);
  void supply(const std::vector<Word>& inputs);  // and computes their constants

  int threads() const;
  // Null if `variantsFor` lists none of that form, as with Prior when no parameter is left to move.
  Run* run(Variant::Form form);
  Progress& progress() { return observers.progress ? *observers.progress : unwatched_; }

  const Schema& schema;
  const Settings& settings;
  const Observers& observers;

 private:
  Progress unwatched_;
  std::vector<Variant> variants_;
  std::vector<std::unique_ptr<Run>> runs_;
};

Outcome runSweeps(Job& job);
Outcome runEnumeration(Job& job);
Outcome runMarginal(Job& job);  // pimh and pmmh
Outcome runLmh(Job& job);
Outcome runParticleGibbs(Job& job);
Outcome runIpmcmc(Job& job);

}  // namespace shoal::rt
