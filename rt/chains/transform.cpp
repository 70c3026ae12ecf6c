#include "rt/chains/transform.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace shoal::rt {
namespace {

constexpr double kFarthest = 700;  // of a logarithm, so that a draw that rounded to a bound is finite

double logOf(double x) { return std::clamp(std::log(std::max(x, 0.0)), -kFarthest, kFarthest); }
double logLogistic(double u) { return std::min(u, 0.0) - std::log1p(std::exp(-std::abs(u))); }

// The log of a width, times an exponential density over the log distances that lie beyond it.
double spreadBeyond(double width, double logDistance) {
  const double scale = std::max(std::abs(std::log(width)), 36.0);
  return std::log(width) - std::abs(logDistance - std::log(width)) / scale - std::log(scale);
}

double next(std::span<const double>& position) {
  const double coordinate = position.front();
  position = position.subspan(1);
  return coordinate;
}

const Array* rowOf(const Array* array, int64_t index) { return asArray(elementOf(array, index)->object); }
double realOf(const Array* array, int64_t index) { return elementOf(array, index)->real; }

bool isMatrix(const Array* array) {
  return array->references > 0 && lengthOf(array) > 0 && rowOf(array, 0)->references == 0;
}

Array* arrayOf(const std::vector<Word>& words, uint32_t references) {
  return makeArray(int64_t(words.size()), words.data(), 1, references);
}

// The log odds of each element against all the later ones, which a Dirichlet makes independent. The Jacobian
// is the product of all the elements.
void unconstrainSimplex(const Array* x, std::vector<double>& position) {
  const auto first = std::ssize(position);
  double later = 0;
  for (int64_t i = lengthOf(x) - 1; i > 0; --i) {
    later += realOf(x, i);
    position.push_back(logOf(realOf(x, i - 1)) - logOf(later));
  }
  std::reverse(position.begin() + first, position.end());
}

Array* constrainSimplex(size_t size, std::span<const double>& position, double& logJacobian) {
  std::vector<Word> x(size);
  double logRest = 0;
  for (Word& element : x) {
    const double odds = &element == &x.back() ? INFINITY : next(position);
    const double log = logRest + logLogistic(odds);
    logRest += logLogistic(-odds);
    logJacobian += log < std::log(DBL_MIN) ? spreadBeyond(DBL_MIN, log) : log;
    element.real = std::clamp(std::exp(log), DBL_MIN, size == 1 ? 1 : std::nextafter(1.0, 0.0));
  }
  return arrayOf(x, 0);
}

// The Cholesky factor by rows: the logarithms of its diagonal, and the rest as multiples of the diagonal
// above. A strong correlation would otherwise make a curved ridge.
void unconstrainCovariance(const Array* x, std::vector<double>& position) {
  const auto size = size_t(lengthOf(x));
  std::vector<double> root(size * size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      double rest = realOf(rowOf(x, int64_t(i)), int64_t(j));
      for (size_t k = 0; k < j; ++k) rest -= root[i * size + k] * root[j * size + k];
      const double diagonal = root[j * size + j];
      position.push_back(j < i ? rest / diagonal / diagonal : logOf(rest) / 2);
      root[i * size + j] = j < i ? rest / diagonal : std::exp(position.back());
    }
  }
}

Array* constrainCovariance(size_t size, std::span<const double>& position, double& logJacobian) {
  std::vector<double> root(size * size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j) root[i * size + j] = next(position) * root[j * size + j];
    const double log = next(position);
    root[i * size + i] = std::exp(log);
    logJacobian += std::log(2.0) + 2 * double(size - i) * log;
  }
  std::vector<Word> rows(size);
  std::vector<Word> row(size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) {
      row[j].real = 0;
      for (size_t k = 0; k < size; ++k) row[j].real += root[i * size + k] * root[j * size + k];
    }
    rows[i].object = arrayOf(row, 0);
  }
  return arrayOf(rows, 1);
}

}  // namespace

void Transform::unconstrain(double value, std::vector<double>& position) const {
  if (std::isinf(lower) && std::isinf(upper)) return position.push_back(value);
  position.push_back((std::isinf(lower) ? 0 : logOf(value - lower)) -
                     (std::isinf(upper) ? 0 : logOf(upper - value)));
}

double Transform::constrain(std::span<const double>& position, double& logJacobian) const {
  const double u = next(position);
  if (std::isinf(lower) && std::isinf(upper)) return u;
  const double half = upper / 2 - lower / 2;
  const bool isOpen = std::isinf(half);
  const bool fromLower = isOpen ? std::isinf(upper) : u < 0;
  const double bound = fromLower ? lower : upper;
  const double other = fromLower ? upper : lower;
  const double sign = fromLower ? 1 : -1;
  const double logDistance = isOpen ? sign * u : std::log(2.0) + std::log(half) + logLogistic(sign * u);
  const double width = std::max(std::abs(std::nextafter(bound, other) - bound), DBL_MIN);
  const double first = bound + sign * width;
  if (logDistance < std::log(width)) {
    logJacobian += spreadBeyond(width, logDistance);
    return first;
  }
  if (logDistance > std::log(DBL_MAX)) {
    logJacobian += spreadBeyond(DBL_MAX, logDistance);
    return sign * DBL_MAX;
  }
  logJacobian += logDistance + (isOpen ? 0 : logLogistic(-sign * u));
  const double value = std::clamp(bound + sign * std::exp(logDistance), -DBL_MAX, DBL_MAX);
  return value == first || value == bound ? std::nextafter(first, other) : value;
}

void Transform::unconstrain(const Array* value, std::vector<double>& position) const {
  if (constraint == Constraint::Simplex && value->references == 0) return unconstrainSimplex(value, position);
  if (constraint == Constraint::Covariance && isMatrix(value)) return unconstrainCovariance(value, position);
  for (int64_t i = 0; i < lengthOf(value); ++i) {
    if (value->references > 0) {
      unconstrain(rowOf(value, i), position);
    } else {
      unconstrain(realOf(value, i), position);
    }
  }
}

Array* Transform::constrain(const Array* like, std::span<const double>& position, double& logJacobian) const {
  const auto size = size_t(lengthOf(like));
  if (constraint == Constraint::Simplex && like->references == 0)
    return constrainSimplex(size, position, logJacobian);
  if (constraint == Constraint::Covariance && isMatrix(like))
    return constrainCovariance(size, position, logJacobian);
  std::vector<Word> elements(size);
  for (size_t i = 0; i < size; ++i) {
    elements[i] = like->references > 0
                      ? Word{.object = constrain(rowOf(like, int64_t(i)), position, logJacobian)}
                      : Word{.real = constrain(position, logJacobian)};
  }
  return arrayOf(elements, like->references);
}

}  // namespace shoal::rt
