#include <algorithm>
#include <cmath>
#include <numbers>

#include "rt/random/ziggurat.h"
#include "test/codegen/kit.h"

namespace shoal::codegen::test {
namespace {

constexpr int64_t kDraws = 1'000'000;

std::vector<double> sortedDraws(const std::string& op) {
  const Sample sample = sampleEverywhere(
      launching({"real"}) +
          format("func @k() -> (varying real) kernel vector {{\n%x: varying real = {}\nreturn %x\n}}", op),
      kDraws);
  std::vector<double> draws(sample.size());
  for (size_t i = 0; i < draws.size(); ++i) draws[i] = sample.real(0, i);
  std::ranges::sort(draws);
  return draws;
}

double normalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// Kolmogorov's statistic, which exceeds 1.95 once in a thousand times.
template <class Cdf>
double distance(const std::vector<double>& sorted, Cdf cdf) {
  const auto count = double(sorted.size());
  double most = 0;
  for (size_t i = 0; i < sorted.size(); ++i)
    most = std::max(most, std::abs(cdf(sorted[i]) - double(i) / count));
  return most * std::sqrt(count);
}

TEST(Random, Uniform) {
  const std::vector<double> draws = sortedDraws("random_uniform");
  EXPECT_LT(distance(draws, [](double x) { return x; }), 1.95);
  // Odd multiples of 2^-53 below 1 are never 0 or 1.
  EXPECT_TRUE(std::ranges::all_of(draws, [](double x) { return x < 1 && std::fmod(x * 0x1p53, 2) == 1; }));
}

TEST(Random, Normal) {
  const std::vector<double> draws = sortedDraws("random_normal");
  EXPECT_LT(distance(draws, normalCdf), 1.95);
  for (const double edge : {3.0, 3.7, 4.04, 4.3}) {
    const double expected = 2 * normalCdf(-edge) * kDraws;
    const auto beyond = std::ranges::count_if(draws, [&](double x) { return std::abs(x) > edge; });
    EXPECT_NEAR(double(beyond), expected, 4 * std::sqrt(expected)) << edge;
  }
}

TEST(Random, Exponential) {
  const std::vector<double> draws = sortedDraws("random_exponential");
  EXPECT_GT(draws.front(), 0);
  EXPECT_LT(distance(draws, [](double x) { return -std::expm1(-x); }), 1.95);
  for (const double edge : {6.0, 8.5, 9.26, 10.5}) {
    const double expected = std::exp(-edge) * kDraws;
    const auto beyond = std::ranges::count_if(draws, [&](double x) { return x > edge; });
    EXPECT_NEAR(double(beyond), expected, 4 * std::sqrt(expected)) << edge;
  }
}

TEST(Random, TheZigguratsCloseAtTheMode) {
  const auto closure = [](const rt::Layers& widths, auto height) {
    const double top = widths[rt::kLayers - 1];
    return top * (1 - height(top)) / (widths[0] * height(widths[1]));
  };
  EXPECT_NEAR(closure(rt::shoal_normal_widths, [](double x) { return std::exp(-x * x / 2); }), 1, 1e-8);
  EXPECT_NEAR(closure(rt::shoal_exponential_widths, [](double x) { return std::exp(-x); }), 1, 1e-8);
}

}  // namespace
}  // namespace shoal::codegen::test
