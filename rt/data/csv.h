// Splits delimited text into rows and cells: RFC 4180, with any separator and blanks around the quotes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rt/data/document.h"

namespace shoal::rt::data {

struct Cell {  // a range of the source, inside the quotes if there are any
  uint32_t offset = 0;
  uint32_t length : 31 = 0;
  uint32_t quoted : 1 = 0;

  std::string_view raw(const Source& source) const { return source.text.substr(offset, length); }
  std::string text(const Source& source) const;  // with each "" as one quote
};

class RowReader {
 public:
  RowReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool atEnd() const { return at_ == text_.size(); }
  size_t offset() const { return at_; }
  // Returns false at a misplaced quote, and then `cells` ends with the cell that it opens.
  bool read(std::vector<Cell>& cells);
  void skipLine();

 private:
  std::string_view text_;
  char separator_;
  size_t at_ = 0;
};

}  // namespace shoal::rt::data
