#include "rt/summary/quantiles.h"

#include <algorithm>
#include <cmath>

namespace shoal::rt {
namespace {

constexpr size_t kFewPoints = 16;
constexpr size_t kBucketsPerTarget = 256;
constexpr double kRounding = 1e-12;  // so that ten masses of 0.05 reach 0.5
constexpr double kBins = 32;

struct Point {
  double value;
  double mass;
};

// A function of the value that never falls. Halves, because the range itself may overflow.
class Buckets {
 public:
  Buckets(double low, double high, size_t count)
      : halfLow_(low / 2), scale_(double(count) / (high / 2 - low / 2)), last_(double(count - 1)) {
    if (!std::isfinite(scale_) || scale_ <= 0) scale_ = 1;
    if (!std::isfinite(halfLow_)) halfLow_ = 0;
  }

  size_t of(double value) const {
    return size_t(int64_t(std::min(std::max((value / 2 - halfLow_) * scale_, 0.0), last_)));
  }

 private:
  double halfLow_;
  double scale_;
  double last_;
};

// Halves the points around their median until each target is alone. `below` is the mass under them all.
void select(std::span<Point> points, double below, std::span<const double> targets, double* results) {
  if (targets.empty()) return;
  if (points.size() <= kFewPoints) {
    std::ranges::sort(points, {}, &Point::value);
    for (const double target : targets) {
      for (; points.size() > 1 && below + points.front().mass + kRounding < target;
           points = points.subspan(1))
        below += points.front().mass;
      *results++ = points.front().value;
    }
    return;
  }
  const size_t half = points.size() / 2;
  std::ranges::nth_element(points, points.begin() + ptrdiff_t(half), {}, &Point::value);
  double middle = below;
  for (const Point& point : points.first(half)) middle += point.mass;
  const size_t left = std::ranges::upper_bound(targets, middle + kRounding) - targets.begin();
  select(points.first(half), below, targets.first(left), results);
  select(points.subspan(half), middle, targets.subspan(left), results + left);
}

}  // namespace

// One pass finds the few buckets that hold a quantile, and only their values are copied and searched.
std::vector<double> quantiles(std::span<const DrawRun> runs, double low, double high,
                              std::span<const double> probabilities) {
  // Looking at a bucket costs about a sixteenth of searching a point, and this balances the two.
  const auto balanced = size_t(4 * std::sqrt(double(runs.size() * probabilities.size())));
  const size_t count =
      std::clamp<size_t>(std::min(balanced, 2 * runs.size()), 1, kBucketsPerTarget * probabilities.size());
  const Buckets buckets(low, high, count);
  struct Bucket {
    double mass = 0;
    uint32_t size = 0;
    uint32_t next = UINT32_MAX;  // in `points`, if it is wanted
  };
  std::vector<Bucket> all(count);
  for (const DrawRun& run : runs) {
    Bucket& bucket = all[buckets.of(run.value.real)];
    bucket.mass += run.mass;
    ++bucket.size;
  }
  while (all.back().size == 0) all.pop_back();

  struct Search {
    uint32_t begin;
    uint32_t size;
    double below;
    std::span<const double> targets;
  };
  std::vector<Search> searches;
  searches.reserve(probabilities.size());
  uint32_t wanted = 0;
  double below = 0;
  std::span<const double> rest = probabilities;
  for (Bucket& bucket : all) {
    const double reach = &bucket == &all.back() ? 1 : below + bucket.mass + kRounding;
    if (!rest.empty() && rest.front() <= reach && bucket.size > 0) {
      const size_t inside = std::ranges::find_if(rest, [&](double p) { return p > reach; }) - rest.begin();
      searches.push_back({wanted, bucket.size, below, rest.first(inside)});
      rest = rest.subspan(inside);
      bucket.next = wanted;
      wanted += bucket.size;
    }
    below += bucket.mass;
  }

  std::vector<Point> points(wanted + 1);  // the last takes the unwanted, which saves a branch
  for (const DrawRun& run : runs) {
    uint32_t& next = all[buckets.of(run.value.real)].next;
    points[std::min(next, wanted)] = {run.value.real, run.mass};
    next += next != UINT32_MAX;
  }
  std::vector<double> results(probabilities.size());
  for (const Search& search : searches) {
    const std::span<Point> inside = std::span(points).subspan(search.begin, search.size);
    const bool tied =
        std::ranges::all_of(inside, [&](const Point& point) { return point.value == inside.front().value; });
    select(tied ? inside.first(1) : inside, search.below, search.targets,
           results.data() + (search.targets.data() - probabilities.data()));
  }
  return results;
}

std::vector<double> binnedQuantiles(std::span<const DrawRun> runs, double low, double high,
                                    std::span<const double> probabilities) {
  constexpr double kMostDrawsOfBin = 2;  // times the root of their number, which is the error of a quantile
  const double root = std::sqrt(double(runs.size()));
  std::vector<double> masses(size_t(4 * root));
  const Buckets buckets(low, high, masses.size());
  for (const DrawRun& run : runs) masses[buckets.of(run.value.real)] += run.mass;
  const double width = (high - low) / double(masses.size());
  if (!std::isnormal(width) || std::ranges::max(masses) * root > kMostDrawsOfBin) return {};

  std::vector<double> results(probabilities.size());
  size_t bin = 0;
  double below = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    while (bin + 1 < masses.size() && below + masses[bin] < probabilities[i]) below += masses[bin++];
    results[i] = std::min(high, low + width * (double(bin) + (probabilities[i] - below) / masses[bin]));
  }
  return results;
}

Histogram histogramOf(std::span<const DrawRun> runs, double low, double high, bool whole) {
  if (!(low < high) || !std::isfinite(high - low)) return {};
  double bins = kBins;
  if (whole) {
    const double width = std::ceil((high - low + 1) / kBins);
    bins = std::ceil((high - low + 1) / width);
    low -= 0.5;
    high = low + bins * width;
  }
  const Buckets buckets(low, high, size_t(bins));
  std::vector<double> masses(size_t(bins), 0.0);
  for (const DrawRun& run : runs) {
    if (run.value.real >= low && run.value.real <= high) masses[buckets.of(run.value.real)] += run.mass;
  }
  return {low, high, std::vector<float>(masses.begin(), masses.end()), whole};
}

}  // namespace shoal::rt
