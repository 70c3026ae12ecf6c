#include "support/diagnostic.h"

#include <string_view>

#include "support/format.h"
#include "support/words.h"

namespace shoal {
namespace {

constexpr size_t kContext = 100;  // code points shown either side of the caret

std::string_view lineOf(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string excerpt(std::string_view line, size_t column) {
  std::string shown;
  std::string indent;
  size_t at = 0;
  for (const char byte : line) {
    const bool starts = startsCharacter(byte);
    at += starts ? 1 : 0;
    if (at + kContext < column || at > column + kContext) continue;
    const bool control = (byte >= 0 && byte < ' ' && byte != '\t') || byte == 0x7F;
    shown += control ? ' ' : byte;
    if (starts && at < column) indent += byte == '\t' ? '\t' : ' ';
  }
  return format("{}\n{}^\n", shown, indent);
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::span<const SourceFile> files) {
  const Location& where = diagnostic.where;
  std::string text = format("error: {}\n", diagnostic.message);
  if (where && where.file < files.size()) {
    const SourceFile& file = files[where.file];
    text = format("{}:{}:{}: {}{}", file.path, where.line, where.column, text,
                  excerpt(lineOf(file.text, where.line), where.column));
  }
  if (!diagnostic.hint.empty()) text += format("hint: {}\n", diagnostic.hint);
  return text;
}

}  // namespace shoal
