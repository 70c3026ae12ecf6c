// One call of `infer`, as the drivers of the methods see it.
#pragma once

#include <deque>
#include <vector>

#include "rt/methods/run.h"

namespace shoal::rt {

class Job {
 public:
  // Compiles the variants that the settings need, and computes their constants.
  Job(Model& model, const std::vector<Word>& inputs, const Settings& settings, const Observers& observers);

  // Null if `variantsFor` lists none of that form, as with Prior when no parameter is left to move.
  Run* run(Variant::Form form);
  Progress& progress() { return observers.progress ? *observers.progress : unwatched_; }

  const Schema& schema;
  const Settings& settings;
  const Observers& observers;

 private:
  Progress unwatched_;
  std::vector<Variant> variants_;
  std::deque<Run> runs_;
};

Outcome runPimh(Job& job);
Outcome runPmmh(Job& job);
Outcome runLmh(Job& job);

}  // namespace shoal::rt
