#include "rt/output/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <utility>

#include "rt/summary/value_text.h"
#include "support/diagnostic.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;
constexpr size_t kSpillSize = 1 << 18;

std::atomic<bool> holding;
std::atomic<int> pendingSignal;

[[noreturn]] void refuse(const std::string& path, const std::string& reason) {
  throw Error({}, withoutControls(format("cannot write {}: {}", path, reason)));
}

// Where the file is, or would be: a link may point to a file that does not exist yet.
fs::path resolve(const std::string& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  if (const fs::file_status status = fs::status(target, error); fs::exists(status)) {
    if (fs::is_directory(status)) refuse(path, "it is a folder");
    if (!fs::is_regular_file(status)) refuse(path, "it is not a regular file");
    if (access(target.c_str(), W_OK) != 0) refuse(path, std::strerror(errno));
  } else if (error != std::errc::no_such_file_or_directory) {
    refuse(path, error.message());
  }
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path folder = fs::canonical(target.parent_path(), error);
  if (error) refuse(path, "its folder does not exist");
  return folder / target.filename();
}

// Equal for two paths exactly when they are one file.
std::string identityOf(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return path.string();
  return format("{}:{}", status.st_dev, status.st_ino);
}

}  // namespace

void checkOutputs(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  std::map<std::string, std::string> taken;
  for (const std::string& input : inputs) {
    taken.emplace(identityOf(input == "-" ? "/dev/stdin" : input),
                  input == "-" ? "it is standard input" : format("it would overwrite the input {}", input));
  }
  const HeldSignals held;
  for (const std::string& output : outputs) {
    const auto [other, isNew] =
        taken.emplace(identityOf(resolve(output)), format("it is the same file as the output {}", output));
    if (!isNew) refuse(output, other->second);
    const StagedFile trial(output);
  }
}

HeldSignals::HeldSignals() {
  holding = true;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction former{};
    sigaction(signal, nullptr, &former);
    if (former.sa_handler != SIG_DFL) continue;
    std::signal(signal, endBySignal);
    held_.push_back(signal);
  }
}

HeldSignals::~HeldSignals() {
  for (const int signal : held_) std::signal(signal, SIG_DFL);
  holding = false;
  if (const int signal = pendingSignal.exchange(0)) endBySignal(signal);
}

void endBySignal(int signal) {
  if (holding) {
    pendingSignal = signal;
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

StagedFile::StagedFile(std::string path) : path_(std::move(path)), target_(resolve(path_)) {
  struct stat old{};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
  static std::atomic<uint64_t> attempts;
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() / format(".shoal-{}-{}.tmp", getpid(), attempts++);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) fail();
  }
  if (replaces) fchmod(descriptor_, mode);  // whatever the umask
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::spill() {
  if (text_.size() >= kSpillSize) flush();
}

void StagedFile::flush() {
  if (pendingSignal != 0) refuse(path_, "interrupted");
  for (std::string_view rest = text_; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) rest.remove_prefix(written);
  }
  text_.clear();
}

void StagedFile::close() {
  if (descriptor_ < 0) return;
  flush();
  text_.shrink_to_fit();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void StagedFile::commit() {
  close();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void StagedFile::fail() const { refuse(path_, std::strerror(errno)); }

}  // namespace shoal::rt
