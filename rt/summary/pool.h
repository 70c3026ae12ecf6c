// Combines the summaries that several sweeps give of one value, when their draws are gone. Means and standard
// deviations are those of the pooled draws. Quantiles come from each sweep's percentiles.
#pragma once

#include <unordered_map>
#include <vector>

#include "rt/summary/sample.h"
#include "rt/summary/summary.h"

namespace shoal::rt {

class Pool {
 public:
  // The sweep counts in proportion to its evidence.
  void add(double logEvidence, std::vector<Variable> variables);
  std::vector<Variable> finish();

 private:
  struct Part {
    double logMass;
    double mean;
    double sd;
    double ess;
    double families;
  };
  struct Entry {
    Variable pooled;
    std::vector<Part> parts;
    // The masses of these and of pooled.values are relative to exp(logUnit).
    std::vector<DrawRun> points;
    double logUnit;
    size_t heavyTails;  // among the parts
  };

  static void absorb(Entry& entry, const Variable& variable, double logMass);
  static void combine(Entry& entry);

  std::vector<double> logEvidences_;
  std::vector<Variable> first_;  // as they were given, while there is only one sweep
  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> places_;  // of those, by name
};

}  // namespace shoal::rt
