#include "rt/chains/walk.h"

#include <algorithm>
#include <cmath>

namespace shoal::rt {
namespace {

constexpr size_t kMostCorrelated = 64;  // with more coordinates, warm-up cannot learn their correlations
constexpr int64_t kFirstWindow = 20;
constexpr int kPriorDraws = 9;
constexpr int64_t kProbeEvery = 6;
constexpr double kBestScale = 2.38;  // over the root of the dimension (Roberts, Gelman and Gilks 1997)

// Row i of a triangular matrix holds the columns from `first` to i, and starts at `start` + `first`.
struct Band {
  size_t first;
  size_t start;
};
Band bandOf(size_t row, size_t size) {
  return size > kMostCorrelated ? Band{row, 0} : Band{0, row * (row + 1) / 2};
}
size_t entriesOf(size_t size) { return size > kMostCorrelated ? size : size * (size + 1) / 2; }

// In place. Returns false if the matrix is not positive definite.
bool factorize(std::vector<double>& matrix, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const auto [first, row] = bandOf(i, size);
    for (size_t j = first; j <= i; ++j) {
      const size_t other = bandOf(j, size).start;
      double rest = matrix[row + j];
      for (size_t k = first; k < j; ++k) rest -= matrix[row + k] * matrix[other + k];
      matrix[row + j] = j < i ? rest / matrix[other + j] : std::sqrt(rest);
    }
    if (!(matrix[row + i] > 0) || std::isinf(matrix[row + i])) return false;
  }
  return true;
}

}  // namespace

ParameterWalk::ParameterWalk(Job& job, bool noisy)
    : prior_(job.run(Variant::Form::Prior)), noisy_(noisy), current_(job), proposed_(job) {}

bool ParameterWalk::start(Random& random) {
  if (prior_ && !current_.draw(*prior_, random.bits())) return false;
  proposed_ = current_;
  root_.clear();
  return true;
}

// The first steps are a fraction of the prior's spread, in each coordinate.
void ParameterWalk::chooseFirstSteps(Random& random) {
  const size_t size = current_.position().size();
  std::vector<std::vector<double>> distances(size);
  for (int draw = 0; draw < kPriorDraws; ++draw) {
    if (!proposed_.draw(*prior_, random.bits()) || proposed_.position().size() != size) continue;
    for (size_t i = 0; i < size; ++i)
      distances[i].push_back(std::abs(proposed_.position()[i] - current_.position()[i]));
  }
  proposed_ = current_;
  root_.assign(entriesOf(size), 0);
  for (size_t i = 0; i < size; ++i) {
    std::ranges::sort(distances[i]);
    const double spread = distances[i].empty() ? 0 : distances[i][distances[i].size() / 2];
    root_[bandOf(i, size).start + i] = (spread > 0 && std::isfinite(spread) ? spread : 1) / 4;
  }
  mean_.assign(size, 0);
  squares_.assign(root_.size(), 0);
  windowEnd_ = kFirstWindow;
}

bool ParameterWalk::propose(Random& random) {
  if (root_.empty()) chooseFirstSteps(random);
  position_ = current_.position();
  const size_t size = position_.size();
  const double scale = probing_ ? 0 : std::exp(logScale_) * kBestScale / std::sqrt(double(size));
  noise_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    noise_[i] = scale * random.normal();
    const auto [first, row] = bandOf(i, size);
    for (size_t j = first; j <= i; ++j) position_[i] += root_[row + j] * noise_[j];
  }
  return proposed_.moveTo(*prior_, position_) &&
         std::abs(proposed_.logPrior() - current_.logPrior()) <= kWildestChange;
}

bool ParameterWalk::decide(Random& random, const Iteration& iteration, double logLikelihoodRatio) {
  const double logRatio = logLikelihoodRatio + proposed_.logPrior() - current_.logPrior();
  const bool accepted = random.accepts(logRatio);
  if (accepted) std::swap(current_, proposed_);
  accepted_.count(iteration, accepted ? 1 : 0);
  if (iteration.warmsUp()) {
    moved_ += accepted && !probing_ ? 1 : 0;
    adapt(iteration, logRatio > kDead ? std::exp(std::min(logRatio, 0.0)) : 0);
  }
  probing_ = noisy_ && iteration.index + 1 < iteration.warmup && iteration.index % kProbeEvery == 0;
  return accepted;
}

// Noise in the likelihood caps the rate of acceptance, however short the steps. A step of length zero
// measures that cap, and the scale aims at a share of it.
void ParameterWalk::adapt(const Iteration& iteration, double probability) {
  const std::vector<double>& position = current_.position();
  const size_t size = position.size();
  if (probing_) {
    cap_ += (probability - cap_) * std::max(0.05, 1.0 / double(++probes_ + 1));
  } else {
    const double target = cap_ * (0.25 + 0.2 / double(size));
    logScale_ += (probability - target) / std::max(cap_, 0.25) / std::sqrt(double(seen_) + 2);
  }

  ++seen_;
  for (size_t i = 0; i < size; ++i) {
    noise_[i] = position[i] - mean_[i];
    mean_[i] += noise_[i] / double(seen_);
    const auto [first, row] = bandOf(i, size);
    for (size_t j = first; j <= i; ++j) squares_[row + j] += noise_[j] * (position[i] - mean_[i]);
  }
  // Each window is half as long again as all before it, and the last leaves a fifth of warm-up for the scale.
  const int64_t last = iteration.warmup / 5 * 4;
  if (iteration.index != windowEnd_ || iteration.index > last) return;
  closeWindow();
  windowEnd_ = 2 * windowEnd_ > last && windowEnd_ < last ? last : windowEnd_ / 2 * 3;
}

// The window's covariance counts by its accepted moves, against the steps that the scale had settled on.
void ParameterWalk::closeWindow() {
  const size_t size = mean_.size();
  const double trust = double(moved_) / double(moved_ + 2 * int64_t(size) + 3);
  std::vector<double> covariance(root_.size());
  for (size_t i = 0; i < size; ++i) {
    const auto [first, row] = bandOf(i, size);
    for (size_t j = first; j <= i; ++j) {
      double former = 0;
      for (size_t k = first; k <= j; ++k) former += root_[row + k] * root_[bandOf(j, size).start + k];
      covariance[row + j] =
          trust * squares_[row + j] / double(seen_) + (1 - trust) * std::exp(2 * logScale_) * former;
    }
  }
  if (factorize(covariance, size)) {
    root_ = std::move(covariance);
    logScale_ = 0;
  }
  std::ranges::fill(mean_, 0);
  std::ranges::fill(squares_, 0);
  seen_ = moved_ = 0;
}

}  // namespace shoal::rt
