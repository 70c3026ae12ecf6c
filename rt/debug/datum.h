// Names a value in the data, and reads the data's columns.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "rt/abi.h"
#include "support/checks.h"
#include "support/schema.h"

namespace shoal::rt {

// A global, or a leaf of one of its elements, or a leaf of an element of that. Each part is -1 if absent. An
// index without a global is into an array that the model computed.
struct Datum {
  struct Step {
    int64_t index, leaf;
    bool operator==(const Step&) const = default;
  };
  int64_t global;
  Step steps[2];

  bool operator==(const Datum&) const = default;
};

// A model's inputs, as its globals hold them.
class Inputs {
 public:
  Inputs(const Schema& schema, const Word* globals) : schema_(schema), globals_(globals) {}

  // Such as "`y[37]` = 4.5" or "element 37"; empty if it has no name.
  std::string describe(const Datum& datum) const;

  std::string nameOf(Checks::Column column) const;
  std::vector<double> numbersIn(Checks::Column column) const;  // with NaN in the gaps

 private:
  const Schema& schema_;
  const Word* globals_;
};

}  // namespace shoal::rt
