#include "rt/output/plot.h"

#include <algorithm>
#include <cmath>

#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr double kWidth = 420;
constexpr double kHeight = 170;
constexpr double kTop = 8;
constexpr double kBottom = kHeight - 22;
constexpr double kRight = kWidth - 18;
constexpr double kMarginForLabels = 58;
constexpr size_t kMostSlices = 400;
constexpr int kColours = 8;

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  bool empty() const { return low > high; }
  void include(std::span<const double> values) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  double fraction(double value) const {
    return high / 2 > low / 2 ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
  }
};

// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> ticksOf(Range range, bool whole) {
  if (range.empty()) return {};
  const double rough = range.high / 5 - range.low / 5;
  if (!(rough > 1e-9 * std::abs(range.high)) || rough < 1e-300) return {range.low};
  double step = std::pow(10.0, std::floor(std::log10(rough)));
  step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
  if (whole) step = std::max(step, 1.0);
  std::vector<double> ticks;
  for (auto k = int64_t(std::ceil(range.low / step)); double(k) * step <= range.high; ++k) {
    ticks.push_back(double(k) * step);
  }
  return ticks;
}

class Chart {
 public:
  Chart(Range x, Range y, bool wholeX, bool labelY) : x_(x), y_(y), left_(labelY ? kMarginForLabels : 18) {
    out_ = format(R"(<svg viewBox="0 0 {} {}" role="img">)", kWidth, kHeight);
    for (const double tick : labelY ? ticksOf(y, false) : std::vector<double>()) {
      out_ += format(
          R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="y" x="{3}" y="{1:.1f}">{4:.10g}</text>)",
          left_, down(tick), kRight, left_ - 5, tick);
    }
    out_ += format(R"(<path class="axis" d="M{} {}H{}"/>)", left_, kBottom, kRight);
    for (const double tick : ticksOf(x, wholeX)) {
      out_ += format(R"(<path class="axis" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}">{3:.10g}</text>)",
                     across(tick), kBottom, kBottom + 16, tick);
    }
  }

  double across(double x) const { return left_ + x_.fraction(x) * (kRight - left_); }
  double down(double y) const { return kBottom - y_.fraction(y) * (kBottom - kTop); }
  std::string point(double x, double y) const { return format("{:.1f} {:.1f}", across(x), down(y)); }
  void add(std::string_view style, const std::string& path) {
    out_ += format(R"(<path class="{}" d="{}"/>)", style, path);
  }
  std::string finish() { return std::move(out_ += "</svg>"); }

 private:
  Range x_;
  Range y_;
  double left_;
  std::string out_;
};

struct Slice {
  double position;  // its middle, in steps of the curve
  Range range;
};

// A long curve keeps its extremes, in as many slices as the chart has room for.
std::vector<Slice> slicesOf(const Curve& curve) {
  std::vector<Slice> slices(std::min(curve.size(), kMostSlices));
  for (size_t s = 0; s < slices.size(); ++s) {
    const size_t begin = s * curve.size() / slices.size();
    const size_t end = (s + 1) * curve.size() / slices.size();
    slices[s].position = double(begin + end - 1) / 2;
    slices[s].range.include(std::span(curve).subspan(begin, end - begin));
  }
  return slices;
}

std::string lineOf(const Chart& chart, const Curve& curve, double first, double step) {
  std::string path;
  bool drawing = false;
  for (const auto& [position, range] : slicesOf(curve)) {
    const double x = first + position * step;
    if (!range.empty()) {
      path += format("{}{}{}", drawing ? 'L' : 'M', chart.point(x, range.low), drawing ? "" : "h0");
      if (range.high > range.low) path += "L" + chart.point(x, range.high);
    }
    drawing = !range.empty();
  }
  return path;
}

}  // namespace

std::string plotHistogram(const Histogram& histogram) {
  Chart chart({histogram.low, histogram.high}, {0, std::ranges::max(histogram.bins)}, histogram.whole, false);
  const double width = (histogram.high - histogram.low) / double(histogram.bins.size());
  std::string path;
  for (size_t b = 0; b < histogram.bins.size(); ++b) {
    const double left = histogram.low + double(b) * width;
    path += format("M{}V{:.1f}H{:.1f}V{}z", chart.point(left + width * 0.04, 0),
                   chart.down(histogram.bins[b]), chart.across(left + width * 0.96), kBottom);
  }
  chart.add("bars", path);
  return chart.finish();
}

std::string plotCurves(const std::vector<Curve>& curves, size_t length, bool fromZero) {
  Range y = fromZero ? Range{0, 0} : Range{};
  size_t longest = length;
  for (const Curve& curve : curves) {
    y.include(curve);
    longest = std::max(longest, curve.size());
  }
  Chart chart({0, double(longest) - 1}, y, true, true);
  for (size_t c = 0; c < curves.size(); ++c) {
    const double step = length == 0 || curves[c].empty() ? 1 : double(length) / double(curves[c].size());
    chart.add(format("line c{}", c % kColours), lineOf(chart, curves[c], 0, step));
  }
  return chart.finish();
}

std::string plotBand(const Curve& low, const Curve& middle, const Curve& high, size_t first) {
  Range y;
  for (const Curve* curve : {&low, &middle, &high}) y.include(*curve);
  Chart chart({double(first), double(first + middle.size()) - 1}, y, true, true);
  const std::vector<Slice> lower = slicesOf(low);
  const std::vector<Slice> upper = slicesOf(high);
  const auto known = [&](size_t s) {
    return s < lower.size() && !lower[s].range.empty() && !upper[s].range.empty();
  };
  std::string path;
  for (size_t begin = 0, end = 0; begin < lower.size(); begin = ++end) {
    for (; known(end); ++end) {
      path += (end == begin ? "M" : "L") +
              chart.point(double(first) + upper[end].position, upper[end].range.high);
    }
    for (size_t s = end; s-- > begin;)
      path += "L" + chart.point(double(first) + lower[s].position, lower[s].range.low);
  }
  chart.add("band", path);
  chart.add("line c0", lineOf(chart, middle, double(first), 1));
  return chart.finish();
}

}  // namespace shoal::rt
