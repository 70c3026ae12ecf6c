#include "rt/data/decimal.h"

#include "rt/data/text.h"

namespace shoal::rt::data {
namespace {

size_t leadingDigits(std::string_view text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

bool skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

}  // namespace

std::optional<std::string> plainNumber(std::string_view text, char mark) {
  std::string plain;
  if (skip(text, "-") || skip(text, "\u2212")) {
    plain = "-";
  } else {
    skip(text, "+");
  }
  if (text.starts_with('-') || text.starts_with('+')) return std::nullopt;

  const size_t first = leadingDigits(text);
  const bool mayGroup = first >= 1 && first <= 3 && text[0] != '0';
  plain += text.substr(0, first);
  text.remove_prefix(first);
  if (mayGroup) {
    for (const std::string_view gap : {mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F"}) {
      if (!text.starts_with(gap)) continue;
      for (; skip(text, gap); text.remove_prefix(3)) {
        if (leadingDigits(text) != 3) return std::nullopt;
        plain += text.substr(0, 3);
      }
      break;
    }
  }
  if (skip(text, {&mark, 1})) plain += '.';
  plain += text;
  if (text.find('.') != std::string_view::npos || !parseReal(plain)) return std::nullopt;
  return plain;
}

}  // namespace shoal::rt::data
