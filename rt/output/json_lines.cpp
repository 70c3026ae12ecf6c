#include <cmath>

#include "rt/output/draws.h"
#include "rt/output/resampled.h"
#include "rt/summary/sample.h"
#include "rt/summary/value_text.h"

namespace shoal::rt {

void writeJsonLines(StagedFile& file, const Results& results) {
  const Schema& schema = results.schema;
  const Outcome& outcome = results.outcome;
  const Layouts layouts(schema);
  std::string& out = file.text();
  NumberText chain;
  NumberText logWeight;
  const auto write = [&](size_t sweep, const Value& draw, double weight) {
    out.append("{\"chain\":").append(chain.of({.integer = int64_t(sweep) + 1}, false));
    out.append(",\"log_weight\":")
        .append(logWeight.of({.real = std::log(weight)}, true))
        .append(",\"value\":");
    if (!appendValue(out, layouts, schema.result, draw, Notation::Json, kLongestValue)) {
      throw Error(schema.returned, "one draw takes more than 1 GiB as JSON");
    }
    out += "}\n";
    file.spill();
  };

  size_t count = 0;
  for (const Draws& draws : outcome.sweeps) count += draws.weights.size();
  if (const size_t most = mostDrawsInFile(results); count > most) {
    return forEachResampled(results, layouts, most, [&](size_t sweep, const Value& draw, size_t copies) {
      write(sweep, draw, double(copies) / double(most));
    });
  }
  const std::vector<double> shares = sharesOf(outcome.sweeps, outcome.chains);
  for (size_t s = 0; s < outcome.sweeps.size(); ++s) {
    const Draws& draws = outcome.sweeps[s];
    std::vector<Cursor> cursors = Cursor::atStartOf(draws.leaves);
    for (size_t draw = 0; draw < draws.weights.size(); ++draw) {
      const double weight = draws.weights[draw] * shares[s];
      if (weight > 0) write(s, {layouts.inLeafOrder(), nullptr, cursors.data(), draw}, weight);
    }
  }
}

}  // namespace shoal::rt
