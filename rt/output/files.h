// Output files that are written whole or not at all, and never over an input.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::rt {

// Throws Error unless each output can be written, and is a different file from every input and every other
// output. Links of both kinds are seen through, and the input "-" is standard input.
void checkOutputs(std::span<const std::string> outputs, std::span<const std::string> inputs);

// While it lives, a signal that would end the process fails the next write instead, and takes effect only
// when this is destroyed. So staged files that are declared after it leave nothing behind.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  std::vector<int> held_;
};

// For a signal's handler: ends the process by that signal, at once or as soon as no HeldSignals lives.
void endBySignal(int signal);

// Text goes to a temporary file beside the target, which `commit` renames and the destructor otherwise
// removes. A symbolic link stays, and its target is replaced. Every failure throws Error.
class StagedFile {
 public:
  explicit StagedFile(std::string path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  // Append to this, and call `spill` now and then so that it stays small.
  std::string& text() { return text_; }
  void spill();
  void close();  // after this, `commit` needs no more room on the disk
  void commit();

 private:
  void flush();
  [[noreturn]] void fail() const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  std::string text_;
};

}  // namespace shoal::rt
