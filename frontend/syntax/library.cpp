#include "frontend/syntax/library.h"

#include <algorithm>

#include "frontend/limits.h"
#include "frontend/syntax/parser.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

std::string_view takeUntil(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace

Library::Library() : files_(libraryFiles()), parsed_(files_.size()) {
  for (uint32_t file = 0; file < files_.size(); ++file) {
    for (std::string_view text = files_[file].text; !text.empty();) {
      std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      std::string_view word = takeUntil(line, " ");
      while (word.starts_with('@') || word == "extern") word = takeUntil(line, " ");
      if (word != "fn" && word != "distribution" && word != "type" && word != "let") continue;
      if (word == "type") filesWithTypes_.push_back(file);
      std::vector<uint32_t>& files = index_[takeUntil(line, " (<:=")];
      if (files.empty() || files.back() != file) files.push_back(file);
    }
  }
}

const ast::File& Library::parsed(uint32_t file) {
  if (parsed_[file]) return *parsed_[file];
  try {
    Faults faults;
    parsed_[file] = parse(files_[file].text, kMaxFiles + file, faults);
    faults.throwIfAny();
  } catch (const Error& error) {
    throw Error({},
                format("in the library, at {}: {}", placeOf(error.diagnostics.front().where), error.what()));
  }
  return *parsed_[file];
}

std::vector<const ast::Item*> Library::find(std::string_view name) {
  std::vector<const ast::Item*> items;
  const auto entry = index_.find(name);
  if (entry == index_.end()) return items;
  for (const uint32_t file : entry->second) {
    for (const ast::Item& item : parsed(file).items) {
      if (item.name == name) items.push_back(&item);
    }
  }
  return items;
}

const ast::Item* Library::ownerOfCase(std::string_view name) {
  for (const uint32_t file : filesWithTypes_) {
    if (std::string_view(files_[file].text).find(name) == std::string_view::npos) continue;
    for (const ast::Item& item : parsed(file).items) {
      if (item.kind == ast::Item::Kind::Sum && std::ranges::count(item.members, name, &ast::Item::name) > 0)
        return &item;
    }
  }
  return nullptr;
}

std::vector<std::string_view> Library::publicNames() const {
  std::vector<std::string_view> names;
  for (const auto& [name, files] : index_) {
    if (!name.starts_with('_')) names.push_back(name);
  }
  return names;
}

std::string Library::placeOf(Location where) const {
  return format("{}:{}", files_[where.file - kMaxFiles].path, where.line);
}

}  // namespace shoal::frontend
