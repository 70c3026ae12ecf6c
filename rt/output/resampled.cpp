#include "rt/output/resampled.h"

#include <algorithm>

#include "rt/summary/sample.h"

namespace shoal::rt {

size_t mostDrawsInFile(const Results& results) {
  constexpr size_t kNumbers = 1'000'000;
  constexpr double kPerEffectiveDraw = 10;
  const Conclusion& conclusion = results.conclusion;
  if (!conclusion.judged || conclusion.command.empty() || results.outcome.chains ||
      results.outcome.method == Method::Enumerate)
    return SIZE_MAX;
  const size_t returned = std::ranges::count_if(results.summary.variables, [](const Variable& variable) {
    return variable.name.find('@') == std::string::npos;
  });
  return std::max(kNumbers / std::max<size_t>(returned, 1),
                  size_t(kPerEffectiveDraw * conclusion.settings.targetEss));
}

void forEachResampled(const Results& results, const Layouts& layouts, size_t rows,
                      const std::function<void(size_t, const Value&, size_t)>& visit) {
  const Outcome& outcome = results.outcome;
  const std::vector<double> shares = sharesOf(outcome.sweeps, false);
  double total = 0;  // summed as below, so that the last draw with weight reaches it exactly
  for (size_t s = 0; s < shares.size(); ++s) {
    for (const double weight : outcome.sweeps[s].weights) total += weight * shares[s];
  }
  const double offset = double(mix(results.run.seed + kSlotStride) >> 44) * 0x1p-20;
  double reached = 0;
  size_t written = 0;
  for (size_t s = 0; s < shares.size(); ++s) {
    const Draws& draws = outcome.sweeps[s];
    std::vector<Cursor> cursors = Cursor::atStartOf(draws.leaves);
    for (size_t draw = 0; draw < draws.weights.size(); ++draw) {
      reached += draws.weights[draw] * shares[s];
      const auto due = std::min(rows, size_t(reached / total * double(rows) + offset));
      if (due > written) visit(s, {layouts.inLeafOrder(), nullptr, cursors.data(), draw}, due - written);
      written = due;
    }
  }
}

}  // namespace shoal::rt
