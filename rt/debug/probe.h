// One sweep of the variant that probes (passes/probe.h), which records how well each datum was explained.
#pragma once

#include <limits>
#include <vector>

#include "rt/debug/datum.h"
#include "rt/inference.h"

namespace shoal::rt {

// Weights that are given by their logs.
class WeightSum {
 public:
  void add(double logWeight);
  double log() const;
  double ess() const { return sum_ > 0 ? sum_ * sum_ / squares_ : 0; }

 private:
  double greatest_ = -std::numeric_limits<double>::infinity();
  double sum_ = 0;  // relative to that
  double squares_ = 0;
};

// The particles that observed one datum at one place.
struct Sighting {
  int64_t site;
  Datum datum;
  int64_t size;  // the length of what was observed, or 1
  int64_t visits = 0;
  WeightSum before, after;

  double logDensity() const { return after.log() - before.log(); }  // given the observations before it
};

struct Probed {
  std::vector<Sighting> sightings;  // in the order in which they began
  std::vector<Word> globals;
  bool survived = false;
  int64_t deathSite = 0;
};

// The last sweep that `smc` or `importance` would run with these settings, on one thread.
Probed probe(Model& model, const std::vector<Word>& inputs, Settings settings);

// The model's inputs, with their defaults filled in.
std::vector<Word> withDefaults(Model& model, const std::vector<Word>& inputs, Settings settings);

}  // namespace shoal::rt
