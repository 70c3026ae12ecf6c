// A model with its data, on which inference can be run any number of times.
#pragma once

#include <map>
#include <vector>

#include "rt/auto/budget.h"
#include "rt/output/reporter.h"

namespace shoal::rt {

// What sweeps show of a model's course.
class Course {
 public:
  void note(int64_t sweep, const Step& step, int64_t particles);

  int64_t checkpoints() const;  // of the longest sweep, with its end
  // The observation whose weights cost the first sweep the most particles.
  Location costliest(const Schema& schema) const;

 private:
  std::map<int64_t, int64_t> stepsOfSweep_;
  std::map<int64_t, double> lossAtSite_;
};

class Study {
 public:
  Study(Model& model, const std::vector<Word>& inputs, Reporter& reporter, Progress& progress)
      : model_(model), inputs_(inputs), reporter_(reporter), progress_(progress) {}

  const Schema& schema() const { return model_.schema(); }
  const RunDescription& run() const { return reporter_.run(); }
  Progress& progress() { return progress_; }
  int64_t rowsOfData() const;  // the length of the longest array that was given

  void compile(const Settings& settings);
  // Stops after `share` of what is left of the budget, and gives nothing if it has no draws by then. Only the
  // first run prints. `course`, if any, is told of each step.
  std::optional<Outcome> infer(Settings settings, const Budget& budget, double share,
                               Course* course = nullptr);
  // Of the latest `infer`. `look` is as for `summarize`.
  Conclusion conclude(const Settings& settings, Outcome outcome, int look);
  // From one small sweep, which leaves what the reporter has been told alone.
  Course survey(Settings settings, const Budget& budget);
  double seconds() const { return seconds_; }  // of all the inference so far
  void printAgain() { prints_ = true; }

 private:
  std::optional<Outcome> attempt(const Settings& settings, Observers observers, Course* course);

  Model& model_;
  const std::vector<Word>& inputs_;
  Reporter& reporter_;
  Progress& progress_;
  bool prints_ = true;
  double seconds_ = 0;
};

}  // namespace shoal::rt
