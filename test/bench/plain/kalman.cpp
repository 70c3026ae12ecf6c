// Prints the microseconds that a Kalman filter takes for the likelihood of a random walk of 100 noisy steps.
#include <cstdio>
#include <vector>

#include "test/bench/plain/plain.h"

namespace {

double logLikelihood(const std::vector<double>& series, double drift, double noise) {
  double level = 1000;
  double variance = 500 * 500;
  double total = 0;
  for (const double seen : series) {
    const double spread = variance + noise * noise;
    const double gain = variance / spread;
    total -= 0.5 * (plain::square(seen - level) / spread + std::log(spread)) + plain::kLogSqrtTwoPi;
    level += gain * (seen - level);
    variance = gain * noise * noise + drift * drift;
  }
  return total;
}

}  // namespace

int main() {
  constexpr int kRuns = 200'000;
  plain::Random random(1);
  std::vector<double> series(100);
  for (double& seen : series) seen = plain::laplace(random, 1000, 100);

  const plain::Stopwatch stopwatch;
  double total = 0;
  for (int run = 0; run < kRuns; ++run)
    total += logLikelihood(series, 30 + 20 * plain::uniform(random), 110 + 20 * plain::uniform(random));
  std::printf("%.2f microseconds; mean log likelihood %.1f\n", 1e6 * stopwatch.seconds() / kRuns,
              total / kRuns);
}
