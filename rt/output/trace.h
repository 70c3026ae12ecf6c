// The course of each sweep: its checkpoints, and what was tracked before each of them.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rt/inference.h"
#include "rt/output/files.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

class StepTrace {
 public:
  void addStep(int64_t sweep, const Step& step);
  void addVisit(int64_t sweep, size_t track, Location where, std::span<const Variable> variables);

  std::vector<std::vector<Step>> stepsOfSweeps(int64_t first) const;  // of the first few
  void writeCsv(StagedFile& file, const Schema& schema) const;

 private:
  struct Figures {
    size_t name;  // in `names_`
    double mean;
    double sd;
    double q05;
    double q50;
    double q95;
  };
  // A track that is visited twice between checkpoints gives a row that is no checkpoint.
  struct Row {
    Step step;
    bool isCheckpoint = false;
    std::vector<size_t> tracks;
    std::vector<Figures> figures;
  };

  std::map<int64_t, std::vector<Row>> sweeps_;
  std::map<std::string, size_t> names_;
};

}  // namespace shoal::rt
