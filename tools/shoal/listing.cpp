#include "tools/shoal/listing.h"

#include "support/format.h"

namespace shoal::tool {
namespace {

constexpr uint32_t kFurthestCaret = 160;

// Reaches a column of the line, with its tabs.
std::string pointerTo(std::string_view line, uint32_t column) {
  if (column > kFurthestCaret) return format("column {}:", column);
  std::string blanks;
  for (const char byte : line) {
    if (blanks.size() + 1 >= column) break;
    if ((byte & 0xc0) != 0x80) blanks += byte == '\t' ? '\t' : ' ';
  }
  return blanks + '^';
}

}  // namespace

std::string listing(std::span<const SourceFile> files, std::span<const ir::Note> notes) {
  std::string text;
  auto note = notes.begin();
  for (uint32_t file = 0; file < files.size(); ++file) {
    const auto isHere = [&] { return note != notes.end() && note->where.file == file; };
    if (file > 0 && !isHere()) continue;
    text += format("{}{}\n", file > 0 ? "\n" : "", files[file].path);
    std::string_view rest = files[file].text;
    for (uint32_t number = 1; !rest.empty(); ++number) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (line.ends_with('\r')) line.remove_suffix(1);
      text += format("{:5} |{}{}\n", number, line.empty() ? "" : " ", line);
      for (; isHere() && note->where.line == number; ++note)
        text += format("      | {} {}\n", pointerTo(line, note->where.column), note->text);
    }
  }
  return text;
}

}  // namespace shoal::tool
