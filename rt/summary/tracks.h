// Summaries of `track` statements. Each visit is summarised as it happens, and its draws are not kept.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rt/summary/pool.h"
#include "rt/summary/summary.h"
#include "rt/summary/value.h"

namespace shoal::rt {

class Tracks {
 public:
  // One sweep's own summary of a visit, whose variables are named without its number.
  struct SweepVisit {
    double logEvidence;
    std::vector<Variable> variables;
  };

  Tracks(const Layouts& layouts, bool oneSweep);

  SweepVisit summarize(size_t track, const Draws& draws) const;  // throws Error for a NaN
  void add(int64_t sweep, size_t track, SweepVisit summary);

  // `name@k`, pooled over the sweeps in their own order, whatever the order in which they ran.
  std::vector<Variable> finish();

 private:
  struct Visit {
    Pool pool;
    int64_t nextSweep = 0;
    std::map<int64_t, SweepVisit> waiting;
  };
  struct Name {  // statements with one name count their visits together
    std::string name;
    std::vector<Visit> visits;
    std::map<int64_t, size_t> visitsOfSweep;
  };

  const Layouts& layouts_;
  bool oneSweep_;
  std::vector<Name> names_;
  std::vector<size_t> nameOfTrack_;
};

}  // namespace shoal::rt
