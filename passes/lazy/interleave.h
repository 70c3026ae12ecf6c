// The three ways of running a producer's iterations inside the code that reads its elements.
//
// `readers` ends with the consumer, and before that reads no element that the loop makes. Each function
// rewrites it, and leaves it defining the producer's results.
#pragma once

#include "passes/lazy/demands.h"

namespace shoal::passes {

struct Interleaving {
  ir::Module& module;
  Indexes& indexes;
  const Producer& producer;
  const Demands& demands;
  ir::Region& readers;

  // One iteration in each of the consumer's, which is the loop that one would write by hand. Returns false,
  // with nothing changed, unless the two ranges can be shown to match. The demands must have been merged.
  bool inStep() const;
  // Before each read, the iterations up to that element's; and afterwards the rest.
  void onDemand() const;
  // Before each read, that element's iteration unless it has run; and afterwards the rest. The producer must
  // be independent.
  void onFirstRead() const;

 private:
  using Supply = std::function<ir::Values(ir::Builder&, const Demand&, ir::Values)>;
  ir::Values redirect(const std::function<ir::Values(ir::Builder&)>& start, bool presized,
                      const Supply& supply) const;
};

}  // namespace shoal::passes
