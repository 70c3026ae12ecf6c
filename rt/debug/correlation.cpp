#include "rt/debug/correlation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "rt/special/tails.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr double kSignificance = 0.01;  // for all the pairs together
constexpr size_t kFewestRows = 5;       // fewer fall into any order by more than that chance

struct Correlation {
  double r = 0;
  size_t rows = 0;

  // Student's test, on both sides, as a tail of the beta distribution.
  bool isBeyondChance(double level) const {
    return rows >= kFewestRows && shoal_log_beta_tail(nullptr, 0.5 * double(rows - 2), 0.5, 1 - r * r, r * r,
                                                      false) < std::log(level);
  }
};

// Pearson's, by Welford's updates, over the rows that have both. Long doubles hold the square of any double.
Correlation correlate(const std::vector<double>& x, const std::vector<double>& y) {
  if (x.size() != y.size()) return {};
  size_t rows = 0;
  long double meanX = 0;
  long double meanY = 0;
  long double xx = 0;
  long double xy = 0;
  long double yy = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!std::isfinite(x[i]) || !std::isfinite(y[i])) continue;
    const long double dx = x[i] - meanX;
    const long double dy = y[i] - meanY;
    meanX += dx / ++rows;
    meanY += dy / rows;
    xx += dx * (x[i] - meanX);
    xy += dx * (y[i] - meanY);
    yy += dy * (y[i] - meanY);
  }
  return {xx > 0 && yy > 0 ? std::clamp(double(xy / std::sqrt(xx * yy)), -1.0, 1.0) : 0, rows};
}

using Columns = std::pair<Checks::Column, Checks::Column>;

Columns columnsOf(const Checks::Pair& pair) { return std::minmax(pair.first, pair.second); }

}  // namespace

std::vector<Diagnostic> warnOfCorrelation(const Schema& schema, const std::vector<Checks::Pair>& pairs,
                                          const Inputs& inputs, double threshold) {
  std::map<Columns, Correlation> correlations;
  for (const Checks::Pair& pair : pairs) {
    const auto [entry, isNew] = correlations.try_emplace(columnsOf(pair));
    if (isNew) entry->second = correlate(inputs.numbersIn(pair.first), inputs.numbersIn(pair.second));
  }

  struct Line {
    const Checks::Pair* strongest = nullptr;
    Correlation correlation;
    std::set<Columns> all;
  };
  std::map<std::pair<uint32_t, uint32_t>, Line> lines;
  for (const Checks::Pair& pair : pairs) {
    const Correlation& found = correlations[columnsOf(pair)];
    if (std::abs(found.r) <= threshold || !found.isBeyondChance(kSignificance / double(correlations.size())))
      continue;
    Line& line = lines[{pair.combined.file, pair.combined.line}];
    line.all.insert(columnsOf(pair));
    if (std::abs(found.r) <= std::abs(line.correlation.r)) continue;
    line.strongest = &pair;
    line.correlation = found;
  }

  std::vector<Diagnostic> warnings;
  for (const auto& [place, line] : lines) {
    const Checks::Pair& pair = *line.strongest;
    const std::string first = lineName(schema.files, pair.firstDrawn, pair.combined);
    const std::string second = lineName(schema.files, pair.secondDrawn, pair.combined);
    const size_t others = line.all.size() - 1;
    warnings.push_back(
        {pair.combined,
         format("correlated inputs: `{}` and `{}` correlate (r = {:.2f} over {} rows), but are drawn from "
                "independently ({}) and combined here{}",
                inputs.nameOf(pair.first), inputs.nameOf(pair.second), line.correlation.r,
                line.correlation.rows, first == second ? first : format("{} and {}", first, second),
                others == 0 ? "" : format(", as {} more {}", others, others == 1 ? "pair is" : "pairs are")),
         "draw one row and take both from it, or draw one given the other"});
  }
  return warnings;
}

}  // namespace shoal::rt
