#include "support/file.h"

#include <cerrno>
#include <cstdio>
#include <memory>

namespace shoal {
namespace {

int readAll(FILE* file, size_t limit, std::string& text) {
  char block[1 << 14];
  for (size_t got = sizeof block; got == sizeof block && text.size() <= limit;) {
    got = std::fread(block, 1, sizeof block, file);
    text.append(block, got);
  }
  return std::ferror(file) != 0 ? errno : 0;
}

}  // namespace

int readFile(const std::string& path, size_t limit, std::string& text) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  return file ? readAll(file.get(), limit, text) : errno;
}

int readStandardInput(size_t limit, std::string& text) { return readAll(stdin, limit, text); }

}  // namespace shoal
