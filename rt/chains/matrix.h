// A square matrix over the coordinates of a walk. Past kMostCorrelated of them only its diagonal is kept,
// since no warm-up could learn so many correlations.
#pragma once

#include <cstddef>
#include <vector>

namespace shoal::rt {

using Vector = std::vector<double>;

class Matrix {
 public:
  static constexpr size_t kMostCorrelated = 64;

  Matrix() = default;
  explicit Matrix(const Vector& diagonal);

  size_t size() const { return size_; }
  bool isFull() const { return size_ <= kMostCorrelated; }
  // Column j keeps the rows from first(j) up to end(j).
  size_t first(size_t column) const { return isFull() ? 0 : column; }
  size_t end(size_t column) const { return isFull() ? size_ : column + 1; }
  double& operator()(size_t row, size_t column) { return entries_[placeOf(row, column)]; }
  double operator()(size_t row, size_t column) const { return entries_[placeOf(row, column)]; }

  void addColumn(size_t column, double weight, Vector& sum) const;
  void addProduct(const Vector& weights, Vector& sum) const;
  void scaleColumn(size_t column, double factor);
  Matrix operator*(const Matrix& right) const;
  Matrix inverse() const;
  // Of a symmetric matrix, whose eigenvalues are first made positive and at least `least`.
  Matrix power(double exponent, double least) const;

 private:
  size_t placeOf(size_t row, size_t column) const { return isFull() ? column * size_ + row : row; }

  size_t size_ = 0;
  Vector entries_;
};

}  // namespace shoal::rt
