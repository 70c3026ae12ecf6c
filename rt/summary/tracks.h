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
  Tracks(const Layouts& layouts, bool oneSweep);

  // Returns this sweep's own summary of the visit, whose variables are named without its number. Throws Error
  // for a NaN.
  std::vector<Variable> visit(int64_t sweep, size_t track, const Draws& draws);

  // `name@k`, pooled over the sweeps in their own order, whatever the order in which they ran.
  std::vector<Variable> finish();

 private:
  struct SweepVisit {
    double logEvidence;
    std::vector<Variable> variables;
  };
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
