// Places in a model's source, and the one form in which the compiler and the runtime report a fault.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

namespace shoal {

struct SourceFile {
  std::string path;
  std::string text;
};

// Lines and columns count from 1, columns in code points. Line 0 means "no place": library code has none, so
// that its faults are blamed on the user's call.
struct Location {
  uint32_t file = 0;  // an index into the model's source files
  uint32_t line = 0;
  uint32_t column = 0;

  explicit operator bool() const { return line != 0; }
  bool operator==(const Location&) const = default;

  // One non-negative word that sorts in source order, and is 0 for no place.
  int64_t packed() const { return int64_t{file} << 50 | int64_t{line} << 25 | column; }
  static Location unpack(int64_t word) {
    constexpr uint32_t kField = (1U << 25) - 1;
    return {uint32_t(word >> 50), uint32_t(word >> 25) & kField, uint32_t(word) & kField};
  }
};

struct Diagnostic {
  Location where;
  std::string message;
  std::string hint;
};

// Thrown for a fault in the model, its data or its run: exit status 1.
class Error : public std::exception {
 public:
  explicit Error(std::vector<Diagnostic> all) : diagnostics(std::move(all)) {}
  Error(Location where, std::string message, std::string hint = {})
      : diagnostics{{where, std::move(message), std::move(hint)}} {}
  const char* what() const noexcept override { return diagnostics.front().message.c_str(); }

  std::vector<Diagnostic> diagnostics;
};

// "file:line:column: error: message", then the source line, a caret and the hint. Ends in a newline.
std::string render(const Diagnostic& diagnostic, std::span<const SourceFile> files);

}  // namespace shoal
