#include "support/silence.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string_view>

namespace shoal {
namespace {

constexpr std::string_view kBlanks = " \t";

bool consume(std::string_view& text, std::string_view word) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

// A reason may follow it.
bool isDirective(std::string_view comment) {
  return consume(comment, "shoal:") && consume(comment, "ignore") &&
         (comment.empty() || std::isalnum(uint8_t(comment.front())) == 0);
}

// Reads strings and comments as grammar/Shoal.g4 does.
std::set<uint32_t> silencedLines(std::string_view text) {
  std::set<uint32_t> lines;
  uint32_t line = 1;
  bool alone = true;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
      if (isDirective(text.substr(2))) lines.insert(alone ? line + 1 : line);
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text.front() == '"') {
      while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
      ++length;
    }
    const std::string_view token = text.substr(0, length);
    line += std::ranges::count(token, '\n');
    alone = token == "\n" || (alone && kBlanks.find(token.front()) != std::string_view::npos);
    text.remove_prefix(token.size());
  }
  return lines;
}

}  // namespace

std::vector<Diagnostic> withoutSilenced(std::vector<Diagnostic> warnings, std::span<const SourceFile> files) {
  std::map<uint32_t, std::set<uint32_t>> silenced;  // by file
  std::erase_if(warnings, [&](const Diagnostic& warning) {
    const Location& where = warning.where;
    if (!where || where.file >= files.size()) return false;
    const auto [lines, isNew] = silenced.try_emplace(where.file);
    if (isNew) lines->second = silencedLines(files[where.file].text);
    return lines->second.contains(where.line);
  });
  return warnings;
}

}  // namespace shoal
