// The library of rt/library, which is embedded in the compiler. A file is parsed when one of its names is
// needed.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "frontend/syntax/ast.h"

namespace shoal::frontend {

struct LibraryFile {
  std::string_view path;
  const char* text;
};

// In the order of their paths. The build generates this function.
std::vector<LibraryFile> libraryFiles();

class Library {
 public:
  Library();

  // The items of that name, in the order of their files.
  std::vector<const ast::Item*> find(std::string_view name);
  // The sum type that has a case of that name, if any.
  const ast::Item* ownerOfCase(std::string_view name);
  std::vector<std::string_view> publicNames() const;
  std::string placeOf(Location where) const;  // "path:line"

 private:
  const ast::File& parsed(uint32_t file);

  std::vector<LibraryFile> files_;
  std::vector<std::unique_ptr<ast::File>> parsed_;
  std::map<std::string_view, std::vector<uint32_t>> index_;
  std::vector<uint32_t> filesWithTypes_;
};

}  // namespace shoal::frontend
