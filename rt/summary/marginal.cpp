#include "rt/summary/marginal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "rt/summary/ancestry.h"
#include "rt/summary/quantiles.h"
#include "rt/summary/tails.h"

namespace shoal::rt {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr uint64_t kDenseValues = 1024;  // a tally over no more than this, or the draws, is an array
constexpr double kFewFamilies = 20;
constexpr double kCollapsedShare = 0.1;
constexpr size_t kFewBinned = 400;
constexpr size_t kTracedVariables = 2000;
constexpr size_t kTracePoints = 250;

struct Extent {
  double low = kInfinity;  // of the finite values
  double high = -kInfinity;
  double mean = 0;
  double draws = 0;
  bool constant = true;
};

Extent extentOf(std::span<const DrawRun> runs) {
  Extent extent;
  const double first = runs.front().value.real;
  uint64_t draws = 0;
  for (const DrawRun& run : runs) {
    const double value = run.value.real;
    extent.mean += run.mass * value;
    draws += run.end - run.begin;
    extent.constant &= value == first;
    if (!std::isfinite(value)) continue;
    extent.low = std::min(extent.low, value);
    extent.high = std::max(extent.high, value);
  }
  extent.draws = double(draws);
  if (extent.constant) extent.mean = first;
  return extent;
}

// For one of several sweeps, whose pool gets the histogram.
void describePercentiles(Variable& variable, std::span<const DrawRun> runs, const Extent& extent) {
  static constexpr auto kProbabilities = [] {
    std::array<double, 99> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = double(i + 1) / 100;
    return all;
  }();
  std::vector<double>& found = variable.percentiles;
  if (extent.constant) {
    found.assign(kProbabilities.size(), extent.mean);
  } else if (variable.kind == Variable::Kind::Real && std::isfinite(extent.mean) &&
             runs.size() >= kFewBinned) {
    found = binnedQuantiles(runs, extent.low, extent.high, kProbabilities);
  }
  if (found.empty()) found = quantiles(runs, extent.low, extent.high, kProbabilities);
  variable.q05 = found[4];
  variable.q50 = found[49];
  variable.q95 = found[94];
}

void describeShape(Variable& variable, std::span<const DrawRun> runs, const Extent& extent) {
  if (extent.constant) {
    variable.q05 = variable.q50 = variable.q95 = extent.mean;
    return;
  }
  // The outermost two bound the histogram.
  const std::vector<double> found =
      quantiles(runs, extent.low, extent.high, std::array{0.002, 0.05, 0.5, 0.95, 0.998});
  variable.q05 = found[1];
  variable.q50 = found[2];
  variable.q95 = found[3];

  // Heavy tails would leave one bin with everything, so it stops at the width of the body beyond it.
  const double body = variable.q95 - variable.q05;
  double low = std::max(found.front(), extent.low);
  double high = std::min(found.back(), extent.high);
  if (body > 0) {
    low = std::max(low, variable.q05 - body);
    high = std::min(high, variable.q95 + body);
  }
  variable.histogram = histogramOf(runs, low, high, variable.kind != Variable::Kind::Real);
}

// A sample may have missed a value of probability about 1 / ess. A whole number may be an indicator or a
// count, whose mean that would move by as much. Of any other constant nothing is known.
void allowForTheUnseen(Variable& variable) {
  const double unseen = variable.mean == std::round(variable.mean) ? 1 / variable.ess : 0;
  if (variable.sd == 0) {
    variable.mcse = variable.ess < kFewFamilies ? kNoFigure : unseen;
  } else if (variable.kind == Variable::Kind::Bool) {
    variable.mcse = std::hypot(variable.mcse, 1 / variable.ess);
  }
}

}  // namespace

void keepMostProbable(std::vector<ProbableValue>& values) {
  std::ranges::sort(values, [](const ProbableValue& a, const ProbableValue& b) {
    return a.probability != b.probability ? a.probability > b.probability : a.key < b.key;
  });
  if (values.size() > kMostValues) values.resize(kMostValues);
}

std::vector<ProbableValue> mostProbable(std::span<const DrawRun> runs) {
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  for (const DrawRun& run : runs) {
    low = std::min(low, run.value.integer);
    high = std::max(high, run.value.integer);
  }
  std::vector<std::pair<int64_t, double>> tally;
  const uint64_t range = uint64_t(high) - uint64_t(low);
  if (range < std::max(kDenseValues, runs.size())) {
    tally.resize(range + 1);
    for (const DrawRun& run : runs) {
      auto& entry = tally[run.value.integer - low];
      entry = {run.value.integer, entry.second + run.mass};
    }
  } else {
    tally.reserve(runs.size());
    for (const DrawRun& run : runs) tally.emplace_back(run.value.integer, run.mass);
    std::ranges::sort(tally, {}, &std::pair<int64_t, double>::first);
    for (size_t i = 1; i < tally.size(); ++i) {
      if (tally[i].first == tally[i - 1].first) tally[i].second += std::exchange(tally[i - 1].second, 0);
    }
  }
  std::vector<ProbableValue> values;
  double least = 0;  // to be among them
  for (const auto& [key, mass] : tally) {
    if (mass <= least) continue;
    values.push_back({key, std::min(mass, 1.0)});
    if (values.size() < 4 * kMostValues) continue;
    keepMostProbable(values);
    least = values.back().probability;
  }
  keepMostProbable(values);
  values.shrink_to_fit();
  return values;
}

void describeShape(Variable& variable, std::span<const DrawRun> runs) {
  describeShape(variable, runs, extentOf(runs));
}

void describeError(Variable& variable) {
  const double families = variable.families;
  variable.collapsed = false;
  variable.mcse = variable.exact ? 0 : kNoFigure;
  if (variable.exact) return;
  // `sd` is that of the draws themselves, which is too small when they are few.
  if (families >= 1.5) variable.mcse = variable.sd / std::sqrt(variable.ess * (1 - 1 / families));
  allowForTheUnseen(variable);
  // Independent families that agree show an atom, not a collapse.
  const bool atom = (variable.sd == 0 || variable.values.size() == 1) && families >= 1.5;
  variable.collapsed = !atom && families < std::min(kFewFamilies, kCollapsedShare * variable.draws);
}

void Describer::describe(Variable& variable, std::span<const DrawRun> runs, bool uniform) {
  const Extent extent = extentOf(runs);
  // Squares are taken of values scaled to about 1, so that they neither overflow nor vanish.
  const bool hasSpread = !extent.constant && std::isfinite(extent.mean);
  const double scale = hasSpread ? 1 / std::max(extent.high / 2 - extent.low / 2, 1e-300) : 0;
  if (variable.kind != Variable::Kind::Category) {
    variable.mean = extent.mean;
    variable.sd = extent.constant ? 0 : kInfinity;
    if (hasSpread) {
      double spread = 0;
      Carriers carriers;
      for (const DrawRun& run : runs) {
        const double centred = run.value.real * scale - extent.mean * scale;
        spread += run.mass * centred * centred;
        carriers.add(run.mass * centred);
      }
      variable.restsOnFew = carriers.areFew();
      variable.sd = std::sqrt(spread) / scale;
    }
    withPercentiles_ ? describePercentiles(variable, runs, extent) : describeShape(variable, runs, extent);
  }

  variable.draws = sample_.size();
  variable.exact = sample_.kind() == Sample::Kind::Exact || (uniform && extent.constant);
  if (variable.exact) {
    variable.ess = variable.families = extent.draws;
    variable.mcse = 0;
  } else if (sample_.kind() == Sample::Kind::Chains) {
    describeChains(variable, runs);
  } else {
    const Worth worth = worthOf(sample_, runs, extent.mean, scale);
    variable.ess = worth.ess;
    variable.families = worth.families;
    describeError(variable);
  }
  variable.heavyTailed = !variable.exact && variable.restsOnFew && hasHeavyTail(variable, runs);
}

// A value that never changes shows nothing of how the chains mix, but their log density does.
double Describer::essOfDensity() {
  if (essOfDensity_) return *essOfDensity_;
  std::vector<std::vector<double>> chains;
  for (const Sample::Sweep& sweep : sample_.sweeps()) chains.push_back(sweep.draws->lp);
  return essOfDensity_.emplace(chains.front().empty() ? kInfinity : diagnoser_.diagnose(chains).bulkEss);
}

void Describer::describeChains(Variable& variable, std::span<const DrawRun> runs) {
  std::vector<std::vector<double>> chains(sample_.sweeps().size());
  size_t c = 0;
  for (const DrawRun& run : runs) {
    while (run.begin >= sample_.sweeps()[c].end) ++c;
    for (uint32_t draw = run.begin; draw < run.end; ++draw) chains[c].push_back(run.value.real);
  }
  const ChainDiagnostics diagnostics = diagnoser_.diagnose(chains);
  variable.ess = diagnostics.bulkEss;
  if (std::isnan(diagnostics.rHat)) variable.ess = std::min(variable.ess, essOfDensity());
  variable.rHat = diagnostics.rHat;
  if (diagnostics.bulkEss > 1) variable.mcse = variable.sd / std::sqrt(diagnostics.meanEss);
  allowForTheUnseen(variable);

  const bool isElement = variable.name.find('[') != std::string::npos;
  if (variable.kind == Variable::Kind::Category || (isElement && ++traced_ > kTracedVariables)) return;
  for (const std::vector<double>& chain : chains) {
    std::vector<float>& trace = variable.traces.emplace_back(std::min(chain.size(), kTracePoints));
    for (size_t i = 0; i < trace.size(); ++i) trace[i] = float(chain[i * chain.size() / trace.size()]);
  }
}

}  // namespace shoal::rt
