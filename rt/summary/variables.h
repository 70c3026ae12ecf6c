// Finds the scalars of a value across all its draws, and describes each.
#pragma once

#include <string>
#include <vector>

#include "rt/summary/digest.h"
#include "rt/summary/marginal.h"
#include "rt/summary/sample.h"
#include "rt/summary/value.h"

namespace shoal::rt {

// Consecutive draws that have a value, and where its leaves are: in a sweep's Leaves or in heap words. The
// holders of one value are in order of their draws, and share one table from leaf to place.
struct Holder {
  const Leaf* leaves;
  const Word* words;
  uint32_t begin;
  uint32_t end;
  uint32_t sweep;
  bool uniform;  // of heap words
};
using Holders = std::vector<Holder>;

class VariableFinder {
 public:
  struct Detail {
    size_t longestJson = size_t{1} << 16;  // of a probable value
    bool withPercentiles = false;
  };

  VariableFinder(const Layouts& layouts, const Sample& sample, Detail detail)
      : layouts_(layouts),
        sample_(sample),
        longestJson_(detail.longestJson),
        describer_(sample, detail.withPercentiles),
        digester_(layouts) {}

  Holders allDraws() const;
  // Those whose bool at this place is true.
  Holders whereTrue(const Holders& holders, uint32_t place) const;
  // The runs at this place, with their masses in the whole sample. The next call overwrites them.
  std::span<DrawRun> runsAt(const Holders& holders, uint32_t place);
  // Whether no draw affects the value at this place.
  bool isUniform(const Holders& holders, uint32_t place) const;

  // The variables of a value whose leaves start at `firstLeaf`. An empty name leaves a record's fields bare.
  // Throws Error, located at `where`, for a NaN.
  std::vector<Variable> find(const Holders& holders, Schema::TypeId type, uint32_t firstLeaf,
                             const std::string& name, Location where);

 private:
  struct Path {
    std::string name;
    bool optional = false;
  };

  bool isUniform(const Holder& holder, uint32_t place) const;
  template <class Visit>
  void forEachRun(const Holder& holder, uint32_t place, Visit visit) const;

  void visit(const Holders& holders, Schema::TypeId id, const uint32_t* order, const Path& path);
  void visitArray(const Holders& holders, Schema::TypeId id, uint32_t place, const Path& path);
  void visitMap(const Holders& holders, Schema::TypeId id, uint32_t place, const Path& path);
  void visitScalar(const Holders& holders, Schema::TypeId id, uint32_t place, const Path& path);
  void listValues(Variable& variable, Schema::TypeId id, std::span<DrawRun> runs);
  [[noreturn]] void refuseNaN(const std::string& name) const;

  const Layouts& layouts_;
  const Sample& sample_;
  size_t longestJson_;
  Describer describer_;
  Digester digester_;
  std::vector<DrawRun> runs_;
  Location where_;
  std::vector<Variable> found_;
};

}  // namespace shoal::rt
