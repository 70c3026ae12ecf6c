// A draw as a row of numbers, under Stan's column names: x.1.2 is x[0][1], and the first index runs fastest.
// An array of records becomes an array for each field, and ragged arrays are padded to their longest.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "rt/summary/value.h"

namespace shoal::rt {

class FlatRow {
 public:
  // Reads every draw, to find the lengths of the arrays. Throws Error if there would be too many columns.
  FlatRow(const Layouts& layouts, const Outcome& outcome);

  // Both append a comma before each column. What a draw lacks is "nan".
  void appendNames(std::string& out) const { out += names_; }
  void append(std::string& out, const Value& value);

 private:
  struct Shape {  // follows the type
    Schema::TypeId type;
    std::vector<Shape> parts;
    bool hasArrays = false;
    size_t length = 0;       // of an array
    size_t firstColumn = 0;  // of a number
  };
  struct Cell {
    Word number{};
    bool isReal = false;
    bool filled = false;
    NumberText text;
  };

  Shape shapeOf(Schema::TypeId id) const;
  void measure(Shape& shape, const Value& value) const;
  void name(Shape& shape, const std::string& stem, std::vector<size_t>& lengths,
            std::set<std::string>& taken);
  void fill(const Shape& shape, const Value& value, size_t index, size_t stride);

  const Layouts& layouts_;
  Shape shape_;
  std::string names_;
  std::vector<Cell> cells_;
};

}  // namespace shoal::rt
