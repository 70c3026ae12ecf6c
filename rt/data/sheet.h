// Finds the table in a CSV or TSV file: its separator, its header and its rows.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rt/data/csv.h"
#include "rt/data/document.h"

namespace shoal::rt::data {

class Sheet {
 public:
  // The header is the row near the top that has most of `names`, which are folded. Throws if none has any.
  Sheet(const Source& source, const std::set<std::string>& names);

  // The column of that name, however it is spelled. Throws if there are two.
  std::optional<size_t> column(const std::string& name) const;
  size_t headerOffset() const { return header_.front().offset; }
  const std::vector<std::string>& headings() const { return headings_; }
  // Nothing if there is one column.
  std::optional<char> separator() const;

  struct Body {
    std::vector<Buffer<Cell>> columns;  // those that were not chosen stay empty
    std::optional<size_t> gap;  // the offset of the first empty row that could stand for missing values
  };
  // An empty row is part of the layout and is left out, unless `mayBeMissing` and it is the only way in which
  // a spreadsheet could show missing values.
  Body read(const std::set<size_t>& columns, bool mayBeMissing) const;

 private:
  Source source_;
  char separator_ = ',';
  std::optional<RowReader> body_;
  std::vector<Cell> header_;
  std::vector<std::string> headings_;
};

}  // namespace shoal::rt::data
