#include "rt/data/sheet.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "rt/data/text.h"
#include "support/format.h"

namespace shoal::rt::data {
namespace {

constexpr int kMostRowsAbove = 1000;

bool isEmpty(const Cell& cell) { return cell.length == 0; }

size_t countNamed(const Source& source, const std::vector<Cell>& cells, const std::set<std::string>& names) {
  std::set<std::string> found;
  for (const Cell& cell : cells) {
    if (std::string name = folded(cell.raw(source)); names.contains(name)) found.insert(std::move(name));
  }
  return found.size();
}

// Whether the row after the header starts with a name that the header has no cell for, as R's write.table
// leaves it. With commas that name must be quoted, or a decimal comma would look the same.
bool hasRowNames(const std::vector<Cell>& row, size_t width, char separator) {
  return row.size() == width + 1 && !isEmpty(row.back()) && (row.front().quoted != 0 || separator == '\t');
}

// Spreadsheets often end in a total, which would pass for one more observation. A label that also stands
// higher up is data.
class Footer {
 public:
  explicit Footer(const Source& source) : source_(source) {}

  void see(const std::vector<Cell>& row) {
    ++rows_;
    const auto label = std::ranges::find_if_not(row, isEmpty);
    if (label == row.end() || label->length > kLongestLabel ||
        std::isalpha(uint8_t(label->raw(source_)[0])) == 0)
      return;
    std::string word = folded(label->raw(source_));
    word.resize(std::min(word.size(), word.find_first_of(word.starts_with("total") ? ":(,_" : ":(")));
    if (word.ends_with('_')) word.pop_back();
    if (std::ranges::count(kLabels, word) != 0) first_.try_emplace(word, *label, rows_);
  }

  void refuse() const {
    for (const auto& [word, first] : first_) {
      const auto& [label, row] = first;
      if (row < kFewestRowsAbove + 1 || row + kMostRows <= rows_) continue;
      source_.fail(label.offset,
                   format("the row {} looks like a summary of the rows above", quoted(label.raw(source_))),
                   "remove it or, if it is data, give it another label");
    }
  }

 private:
  static constexpr std::array kLabels{"total", "totals", "subtotal", "grand_total", "sum", "mean", "average"};
  static constexpr size_t kLongestLabel = 40;
  static constexpr size_t kFewestRowsAbove = 2;
  static constexpr size_t kMostRows = 3;

  const Source& source_;
  size_t rows_ = 0;
  std::map<std::string, std::pair<Cell, size_t>> first_;  // of each label: its cell and its row
};

}  // namespace

Sheet::Sheet(const Source& source, const std::set<std::string>& names) : source_(source) {
  // Names count first, then whether the next row is as wide, and then whether it is more than a title. The
  // earliest of equal rows wins, since data can spell a name too: a column `t` beside one of T and F. One
  // column ties under every separator, and so takes the first: a semicolon, which leaves a decimal comma
  // alone.
  std::tuple<size_t, bool, bool> best;
  std::vector<Cell> cells;
  std::vector<Cell> below;
  for (const char separator : {';', '\t', ',', '|'}) {
    RowReader rows(source.text, separator);
    for (int row = 0; row < kMostRowsAbove && !rows.atEnd(); ++row) {
      if (!rows.read(cells)) {
        rows.skipLine();
        continue;
      }
      const size_t named = countNamed(source, cells, names);
      if (named == 0) continue;
      RowReader ahead = rows;
      bool fits = ahead.read(below);
      while (fits && !ahead.atEnd() && std::ranges::all_of(below, isEmpty)) fits = ahead.read(below);
      fits = fits && (below.size() == cells.size() || hasRowNames(below, cells.size(), separator));
      const bool isTitle = std::all_of(cells.begin() + 1, cells.end(), isEmpty);
      if (const std::tuple score(named, fits, !isTitle); score > best) {
        best = score;
        separator_ = separator;
        body_ = rows;
        header_ = cells;
      }
    }
  }
  if (!body_) {
    std::vector<std::string> wanted(names.begin(), names.end());
    source.fail(0, "no row of this table names a column that the model reads",
                wanted.empty()
                    ? "the model has no input that a table can fill"
                    : format("it looks for {}, separated by commas, semicolons or tabs", listed(wanted)));
  }
  while (header_.size() > 1 && isEmpty(header_.back())) header_.pop_back();
  for (const Cell& cell : header_) headings_.push_back(cell.text(source));
}

std::optional<char> Sheet::separator() const {
  return header_.size() > 1 ? std::optional(separator_) : std::nullopt;
}

std::optional<size_t> Sheet::column(const std::string& name) const {
  const std::string key = folded(name);
  // `n` and `N` may both be there.
  const bool exact = std::ranges::find(headings_, name) != headings_.end();
  std::optional<size_t> found;
  for (size_t i = 0; i < headings_.size(); ++i) {
    if (exact ? headings_[i] != name : folded(headings_[i]) != key) continue;
    if (found) source_.fail(header_[i].offset, format("two columns match `{}`", name), "rename one of them");
    found = i;
  }
  return found;
}

Sheet::Body Sheet::read(const std::set<size_t>& columns, bool mayBeMissing) const {
  const size_t width = header_.size();
  Body body{std::vector<Buffer<Cell>>(width)};
  const size_t lines = std::min<size_t>(std::ranges::count(source_.text, '\n'), source_.text.size() / width);
  for (const size_t column : columns) body.columns[column].reserve(lines);
  const auto append = [&](const Cell* row) {
    for (const size_t column : columns) body.columns[column].push_back(row[column]);
  };

  std::optional<size_t> shift;  // 1 if rows start with a name
  std::vector<Cell> held;       // rows that count only if data follows them
  std::vector<Cell> cells;
  Footer footer(source_);
  for (RowReader rows = *body_; !rows.atEnd();) {
    const size_t start = rows.offset();
    if (!rows.read(cells)) {
      source_.fail(cells.back().offset - 1,
                   "this quoted cell does not end at a separator or the end of a line",
                   "inside quotes, a quote is written twice");
    }
    // pandas writes a lone missing value as "".
    if (std::ranges::all_of(cells, isEmpty) && !(width == 1 && cells.front().quoted != 0)) {
      const bool mayBeData = mayBeMissing || (width == 1 && shift.has_value());
      if (mayBeData && columns.size() == width && cells.size() >= width && shift != 1) {
        held.insert(held.end(), cells.begin(), cells.begin() + ptrdiff_t(width));
      }
      continue;
    }
    if (!shift) shift = hasRowNames(cells, width, separator_) ? 1 : 0;
    while (cells.size() > width + *shift && isEmpty(cells.back())) cells.pop_back();
    if (cells.size() != width + *shift) {
      source_.fail(start,
                   format("this row has {} cell{}, but the header has {}", cells.size() - *shift,
                          cells.size() - *shift == 1 ? "" : "s", width),
                   cells.size() > width ? "a cell that holds the separator, or a decimal comma, needs quotes"
                                        : "remove notes below the table, and write NA for a missing value");
    }
    if (!held.empty() && !body.gap) body.gap = held.front().offset;
    for (size_t row = 0; mayBeMissing && row < held.size(); row += width) append(&held[row]);
    held.clear();
    append(cells.data() + *shift);
    footer.see(cells);
  }
  footer.refuse();
  if (width > 1 && !held.empty()) {
    source_.fail(held.front().offset, "the empty rows at the end could be missing values, or no data at all",
                 "write NA in their cells, or remove them");
  }
  return body;
}

}  // namespace shoal::rt::data
