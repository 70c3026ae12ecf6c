#include "rt/chains/proposal.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal::rt {
namespace {

constexpr double kBestScale = 2.38;  // over the root of the dimension (Roberts, Gelman and Gilks 1997)
constexpr double kPlainShare = 0.25;
constexpr double kPlainShareOfConditional = 0.6;
constexpr int64_t kStillEvery = 8;
constexpr double kLastWindowEnd = 0.85;  // the rest of warm-up is for the lengths

double squaredNorm(const Vector& vector) {
  return std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
}

// How far to move towards an estimate: by the share of its squared distance that its variance does not
// explain (James and Stein 1961), and at least as far as its effective size warrants.
double trust(double variance, double distance, double ess, size_t size) {
  return std::min(std::max(1 - variance / (distance + 1e-300), ess / (ess + 10 * double(size))), 0.98);
}

}  // namespace

void Proposal::restart(Ellipsoid shape, int64_t steps) {
  const size_t size = shape.axes.size();
  centred_ = !shape.centre.empty();
  shape.centre.resize(size);
  conditionalAxes_ = shape.axes;
  reshape(std::move(shape));
  plain_ = {};
  pulled_ = {.log = -0.3};
  learnt_ = 0;
  warmSteps_ = steps;
  windowEnds_.clear();
  for (auto end = int64_t(kLastWindowEnd * double(steps)); end >= 20 + 5 * int64_t(size); end /= 2)
    windowEnds_.push_back(end);
}

void Proposal::setConditionalAxes(Matrix axes) {
  conditionalAxes_ = std::move(axes);
  plain_ = {};
}

void Proposal::reshape(Ellipsoid shape) {
  shape_ = std::move(shape);
  inverse_ = shape_.axes.inverse();
  const Vector zeros(shape_.centre.size());
  window_ = {zeros, zeros, zeros, Matrix(zeros)};
}

void Proposal::standardize(const Vector& position) {
  standard_.assign(position.size(), 0);
  for (size_t i = 0; i < position.size(); ++i)
    inverse_.addColumn(i, position[i] - shape_.centre[i], standard_);
}

double Proposal::draw(Vector& position, Random& random) {
  const bool conditional = target_ == Target::Conditional;
  if (!conditional && learnt_ < warmSteps_ && learnt_ % kStillEvery == 0) {
    kind_ = Kind::Still;
    return 0;
  }
  step_.resize(position.size());
  for (double& step : step_) step = random.normal();
  const bool plain = !centred_ || random.uniform() < (conditional ? kPlainShareOfConditional : kPlainShare);
  kind_ = plain ? Kind::Plain : Kind::Pulled;
  double logRatio = 0;
  if (plain) {
    const double length = std::exp(plain_.log) * kBestScale / std::sqrt(double(step_.size()));
    for (double& step : step_) step *= length;
  } else {
    standardize(position);
    logRatio = pull(random);
  }
  (plain && conditional ? conditionalAxes_ : shape_.axes).addProduct(step_, position);
  return logRatio;
}

// The t is a Gaussian whose variance is random. The step draws that variance given the position, and then is
// autoregressive. With d + 4 degrees of freedom the variance's inverse is a Gamma of shape d + 2.
double Proposal::pull(Random& random) {
  const auto size = double(step_.size());
  const double before = size + 4 + squaredNorm(standard_);
  double gamma = 0;
  for (size_t i = 0; i < step_.size() + 2; ++i) gamma -= std::log(random.uniform());
  const double length = std::exp(pulled_.log);
  const double spread = length * std::sqrt(before / (2 * gamma));
  const double shrinkage = length * length / (1 + std::sqrt(1 - length * length));
  for (size_t i = 0; i < step_.size(); ++i) {
    step_[i] = spread * step_[i] - shrinkage * standard_[i];
    standard_[i] += step_[i];
  }
  return (size + 2) * std::log((size + 4 + squaredNorm(standard_)) / before);
}

void Proposal::learn(const Vector& position, double probability) {
  const size_t size = position.size();
  if (kind_ == Kind::Still) {
    cap_ += (probability - cap_) * std::max(0.05, 1.0 / double(++stills_ + 1));
  } else {
    Length& length = kind_ == Kind::Plain ? plain_ : pulled_;
    const double target = cap_ * (0.22 + 0.2 / double(size));
    length.log += (probability - target) / std::max(cap_, 0.25) / std::sqrt(++length.tries + 2);
    pulled_.log = std::min(pulled_.log, 0.0);
  }

  standardize(position);
  auto& [mean, latest, jumps, squares, steps] = window_;
  if (++steps == 1) latest = standard_;
  step_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    jumps[i] += (standard_[i] - latest[i]) * (standard_[i] - latest[i]);
    step_[i] = standard_[i] - mean[i];
    mean[i] += step_[i] / steps;
  }
  latest = standard_;
  for (size_t j = 0; j < size; ++j)
    for (size_t i = squares.first(j); i < squares.end(j); ++i)
      squares(i, j) += step_[i] * step_[j] * (1 - 1 / steps);

  ++learnt_;
  if (windowEnds_.empty() || learnt_ < windowEnds_.back()) return;
  windowEnds_.pop_back();
  closeWindow();
}

void Proposal::closeWindow() {
  const size_t size = shape_.centre.size();
  // If plain steps have had to change much, so should the shape that the window is weighed against.
  const double logScale = target_ == Target::Marginal ? plain_.log - std::clamp(plain_.log, -0.5, 0.5) : 0;
  const double former = std::exp(2 * logScale);
  Matrix covariance = window_.squares;
  double ess = 1e-9;  // as of an autoregression with these jumps
  double trace = 0;
  double squaredDiagonal = 0;
  double distance = 0;
  for (size_t j = 0; j < size; ++j) {
    covariance.scaleColumn(j, 1 / window_.steps);
    if (covariance(j, j) > 0) ess += window_.jumps[j] / (4 * covariance(j, j)) / double(size);
    trace += covariance(j, j);
    squaredDiagonal += covariance(j, j) * covariance(j, j);
    for (size_t i = covariance.first(j); i < covariance.end(j); ++i)
      distance += std::pow(covariance(i, j) - (i == j ? former : 0), 2);
  }
  const double variance = (squaredDiagonal + (covariance.isFull() ? trace * trace : squaredDiagonal)) / ess;
  const double weight = trace > 0 ? trust(variance, distance, ess, size) : 0;
  for (size_t j = 0; j < size; ++j) {
    covariance.scaleColumn(j, weight);
    covariance(j, j) += (1 - weight) * former;
  }

  Ellipsoid shape{shape_.centre, shape_.axes * covariance.power(0.5, 0)};
  const double shift = centred_ ? trust(trace / ess, squaredNorm(window_.mean), ess, size) : 1;
  for (size_t j = 0; j < size; ++j) shape_.axes.addColumn(j, shift * window_.mean[j], shape.centre);
  reshape(std::move(shape));
  centred_ = true;
  plain_.log -= logScale;
  pulled_.log = std::min(pulled_.log - logScale, 0.0);
  for (Length* length : {&plain_, &pulled_}) length->tries = std::min(length->tries, 20.0);
}

}  // namespace shoal::rt
