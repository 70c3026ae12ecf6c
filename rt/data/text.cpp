#include "rt/data/text.h"

#include <algorithm>
#include <charconv>

#include "support/format.h"
#include "support/words.h"

namespace shoal::rt::data {
namespace {

// The small letter of a Latin-1, Greek or Cyrillic capital: those that UTF-8 writes in two bytes.
unsigned lowered(unsigned point) {
  const bool capital = (point >= 0xC0 && point <= 0xDE && point != 0xD7) ||
                       (point >= 0x391 && point <= 0x3AB) || (point >= 0x410 && point <= 0x42F);
  return capital ? point + 0x20 : point;
}

}  // namespace

std::optional<double> parseReal(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  if (read.ptr != text.data() + text.size()) return std::nullopt;
  if (read.ec == std::errc()) return value;
  // Too small a number rounds to zero. Too large a one is more likely a mistake than infinity.
  const bool tiny = text.find("e-") != std::string_view::npos || text.find("E-") != std::string_view::npos;
  return read.ec == std::errc::result_out_of_range && tiny ? std::optional(0.0) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  const auto isVisible = [](char byte) { return byte > ' '; };  // and ASCII, as nearly every cell's ends are
  if (text.empty() || (isVisible(text.front()) && isVisible(text.back()))) return text;
  for (size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00A0"}) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string folded(std::string_view name) {
  name = trimmed(name);
  std::string result;
  for (size_t at = 0; at < name.size(); ++at) {
    const char byte = name[at];
    if ((byte & 0xE0) == 0xC0 && at + 1 < name.size()) {
      const unsigned point = lowered((byte & 0x1FU) << 6 | (name[++at] & 0x3FU));
      result += point == 0xA0 ? "_" : std::string{char(0xC0 | point >> 6), char(0x80 | (point & 0x3F))};
    } else if (byte == ' ' || byte == '.') {
      result += '_';
    } else {
      result += byte >= 'A' && byte <= 'Z' ? char(byte - 'A' + 'a') : byte;
    }
  }
  return result;
}

std::string quoted(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && !startsCharacter(text[length])) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](char byte) { return (byte >= 0 && byte < ' ') || byte == 0x7F; }, ' ');
  return format("\"{}{}\"", shown, length < text.size() ? "..." : "");
}

std::string listed(const std::vector<std::string>& items) {
  constexpr size_t kMost = 20;
  std::string list;
  for (size_t i = 0; i < std::min(items.size(), kMost); ++i) list += (i == 0 ? "" : ", ") + items[i];
  return items.size() > kMost ? format("{} and {} more", list, items.size() - kMost) : list;
}

}  // namespace shoal::rt::data
