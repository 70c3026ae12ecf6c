#include "frontend/syntax/sources.h"

#include <cstring>
#include <filesystem>
#include <set>

#include "frontend/limits.h"
#include "frontend/syntax/parser.h"
#include "support/file.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::frontend {
namespace {

namespace fs = std::filesystem;

// The length of the well-formed sequence that begins `text` (the Unicode Standard, table 3-7), or 0.
size_t sequenceLength(std::string_view text) {
  const auto lead = uint8_t(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (uint8_t(text[1]) < low || uint8_t(text[1]) > high) return 0;
  for (size_t at = 2; at < length; ++at) {
    if (startsCharacter(text[at])) return 0;
  }
  return length;
}

// Cuts the text at its first bad byte, so that the line can be shown.
bool checkEncoding(std::string& text, uint32_t file, Faults& faults) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  Location where{file, 1, 1};
  for (size_t at = 0; at < text.size();) {
    const size_t length = sequenceLength(std::string_view(text).substr(at));
    if (length == 0) {
      text.resize(at);
      faults.add(where, "the file is not valid UTF-8 from here on", "save it with the encoding UTF-8");
      return false;
    }
    where =
        text[at] == '\n' ? Location{file, where.line + 1, 1} : Location{file, where.line, where.column + 1};
    at += length;
  }
  return true;
}

class Loader {
 public:
  explicit Loader(std::vector<SourceFile>& files) : files_(files) {}

  Syntax run(const std::string& path) {
    if (files_.empty()) {
      read(path, {});
    } else {
      files_.resize(1);
      count(files_.front(), {});
      seen_.insert(identity(path));
    }
    Syntax syntax;
    for (uint32_t file = 0; file < files_.size(); ++file) {
      std::string& text = files_[file].text;
      if (!checkEncoding(text, file, faults_)) continue;
      const fs::path folder = fs::path(file == 0 ? path : files_[file].path).parent_path();
      for (const ast::Item& item : syntax.emplace_back(parse(text, file, faults_))->items) {
        if (item.kind == ast::Item::Kind::Import) import(folder / item.name, item.where);
      }
    }
    faults_.throwIfAny();
    return syntax;
  }

 private:
  static fs::path identity(const fs::path& path) {
    std::error_code failure;
    const fs::path canonical = fs::canonical(path, failure);
    return failure ? path : canonical;
  }

  void import(const fs::path& path, Location where) {
    if (seen_.contains(identity(path))) return;
    if (files_.size() >= kMaxFiles)
      faults_.stop(where, format("a model can have at most {} files", kMaxFiles));
    std::error_code failure;
    if (fs::is_other(path, failure)) {
      faults_.add(where, format("cannot read {}: it is not a regular file", path.string()));
    } else {
      read(path, where);
    }
  }

  void read(const std::string& path, Location where) {
    SourceFile file{path, {}};
    if (const int failure = readFile(path, kMaxSourceBytes, file.text); failure != 0) {
      faults_.add(where, format("cannot read {}: {}", path, std::strerror(failure)),
                  where ? "an import's path is relative to the file that holds it" : "");
      return;
    }
    count(file, where);
    seen_.insert(identity(path));
    files_.push_back(std::move(file));
  }

  void count(const SourceFile& file, Location where) {
    bytes_ += file.text.size();
    if (bytes_ <= kMaxSourceBytes) return;
    faults_.stop(where, format("{} takes the model's source past {} MiB", file.path, kMaxSourceBytes >> 20),
                 "declare large tables as 'data', and give them with --data");
  }

  std::vector<SourceFile>& files_;
  std::set<fs::path> seen_;
  size_t bytes_ = 0;
  Faults faults_;
};

}  // namespace

Syntax parseSources(const std::string& path, std::vector<SourceFile>& files) {
  return Loader(files).run(path);
}

}  // namespace shoal::frontend
