// What a finished run has to say, and the three forms in which it says it.
#pragma once

#include <string>
#include <vector>

#include "rt/inference.h"
#include "rt/output/reporter.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

struct Results {
  const Schema& schema;
  const RunDescription& run;
  const Conclusion& conclusion;
  const Outcome& outcome;  // of those
  const Summary& summary;
  double compileSeconds = 0;
  std::vector<Series> series;  // of summary.variables
  std::vector<std::string> warnings;
  std::vector<std::string> files;  // that were written

  const std::vector<std::string>& command() const {
    return conclusion.command.empty() ? run.command : conclusion.command;
  }
};

std::string asJson(const Results& results);
std::string asTable(const Results& results);
std::string asPage(const Results& results, const std::vector<std::vector<Step>>& stepsOfSweeps);

}  // namespace shoal::rt
