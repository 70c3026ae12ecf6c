#include <cmath>

#include "rt/output/draws.h"
#include "rt/summary/sample.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal::rt {

void writeJsonLines(StagedFile& file, const Schema& schema, const Outcome& outcome) {
  const Layouts layouts(schema);
  const std::vector<double> shares = sharesOf(outcome.sweeps, outcome.chains);
  std::string& out = file.text();
  NumberText logWeight;
  for (size_t s = 0; s < outcome.sweeps.size(); ++s) {
    const Draws& draws = outcome.sweeps[s];
    std::vector<Cursor> cursors = Cursor::atStartOf(draws.leaves);
    const std::string opening = format("{{\"chain\":{},\"log_weight\":", s + 1);
    for (size_t draw = 0; draw < draws.weights.size(); ++draw) {
      const double weight = draws.weights[draw] * shares[s];
      if (weight == 0) continue;
      out.append(opening).append(logWeight.of({.real = std::log(weight)}, true)).append(",\"value\":");
      const Value value{layouts.inLeafOrder(), nullptr, cursors.data(), draw};
      if (!appendValue(out, layouts, schema.result, value, Notation::Json, kLongestValue)) {
        throw Error(schema.returned, "one draw takes more than 1 GiB as JSON");
      }
      out += "}\n";
      file.spill();
    }
  }
}

}  // namespace shoal::rt
