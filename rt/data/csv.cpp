#include "rt/data/csv.h"

#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/operator.hpp>
#include <boost/spirit/home/x3/string.hpp>

#include "rt/data/text.h"

namespace shoal::rt::data {

namespace x3 = boost::spirit::x3;

std::string Cell::text(const Source& source) const {
  const std::string_view written = raw(source);
  std::string plain;
  for (size_t at = 0; at < written.size(); ++at) {
    plain += written[at];
    if (quoted != 0 && written[at] == '"') ++at;
  }
  return plain;
}

bool RowReader::read(std::vector<Cell>& cells) {
  const char* at = text_.data() + at_;
  const char* const end = text_.data() + text_.size();
  const auto take = [&](const auto& parser) { return x3::parse(at, end, parser); };
  const auto blanks = *((x3::lit(' ') | '\t') - separator_);
  const auto cell = [&](std::string_view text, bool quoted) {
    return Cell{uint32_t(text.data() - text_.data()), uint32_t(text.size()), quoted ? 1U : 0U};
  };

  cells.clear();
  do {
    const bool quoted = take(blanks >> '"');
    const char* const start = at;
    if (quoted) {
      take(*(~x3::char_('"') | "\"\""));
      cells.push_back(cell({start, at}, true));
      if (!take('"' >> blanks)) return false;
    } else {
      take(*(x3::char_ - separator_ - '\r' - '\n'));
      cells.push_back(cell(trimmed({start, at}), false));
    }
  } while (take(x3::lit(separator_)));
  if (!take((*x3::lit('\r') >> '\n') | '\r') && at != end) return false;
  at_ = size_t(at - text_.data());
  return true;
}

void RowReader::skipLine() { at_ = std::min(text_.find('\n', at_), text_.size() - 1) + 1; }

}  // namespace shoal::rt::data
