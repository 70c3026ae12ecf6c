#include "rt/chains/matrix.h"

#include <algorithm>
#include <cmath>
#include <eigen3/Eigen/Eigenvalues>
#include <eigen3/Eigen/LU>

namespace shoal::rt {
namespace {

template <class Entries>
auto viewOf(Entries& entries, size_t size) {
  return Eigen::MatrixXd::Map(entries.data(), Eigen::Index(size), Eigen::Index(size));
}

}  // namespace

Matrix::Matrix(const Vector& diagonal) : size_(diagonal.size()), entries_(isFull() ? size_ * size_ : size_) {
  for (size_t i = 0; i < size_; ++i) (*this)(i, i) = diagonal[i];
}

void Matrix::addColumn(size_t column, double weight, Vector& sum) const {
  for (size_t row = first(column); row < end(column); ++row) sum[row] += weight * (*this)(row, column);
}

void Matrix::addProduct(const Vector& weights, Vector& sum) const {
  for (size_t column = 0; column < size_; ++column) addColumn(column, weights[column], sum);
}

void Matrix::scaleColumn(size_t column, double factor) {
  for (size_t row = first(column); row < end(column); ++row) (*this)(row, column) *= factor;
}

Matrix Matrix::operator*(const Matrix& right) const {
  Matrix product = *this;
  if (isFull()) {
    viewOf(product.entries_, size_) = viewOf(entries_, size_).lazyProduct(viewOf(right.entries_, size_));
  } else {
    for (size_t i = 0; i < size_; ++i) product(i, i) *= right(i, i);
  }
  return product;
}

Matrix Matrix::inverse() const {
  Matrix inverse = *this;
  if (isFull()) {
    viewOf(inverse.entries_, size_) = viewOf(entries_, size_).inverse();
  } else {
    for (double& entry : inverse.entries_) entry = 1 / entry;
  }
  return inverse;
}

Matrix Matrix::power(double exponent, double least) const {
  const auto raise = [&](double value) { return std::pow(std::max(std::abs(value), least), exponent); };
  Matrix power = *this;
  if (isFull()) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(viewOf(entries_, size_));
    const Eigen::MatrixXd scaled = solver.eigenvectors() * solver.eigenvalues().unaryExpr(raise).asDiagonal();
    viewOf(power.entries_, size_) = scaled.lazyProduct(solver.eigenvectors().transpose());
  } else {
    std::ranges::transform(entries_, power.entries_.begin(), raise);
  }
  return power;
}

}  // namespace shoal::rt
