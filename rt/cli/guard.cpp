#include "rt/cli/guard.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <tuple>

#include "rt/cli/parser.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

// For the exception in flight. Allocates nothing, since memory may be what ran out.
void explainFailure() {
  try {
    if (const std::exception_ptr failure = std::current_exception()) std::rethrow_exception(failure);
    std::fputs("error: out of memory, or a fault in Shoal itself\n", stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n", stderr);
  } catch (const std::logic_error& error) {
    std::fprintf(stderr, "error: a fault in Shoal itself: %s\n", error.what());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  } catch (...) {
    std::fputs("error: an extern function threw an exception\n", stderr);
  }
}

void explainCrash(int /*signal*/) {
  constexpr std::string_view kMessage = "error: an extern function crashed, or else Shoal itself\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::_Exit(1);
}

int report(const std::string& program, const std::function<int(std::vector<SourceFile>&)>& body) {
  std::vector<SourceFile> files;
  try {
    const int status = body(files);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Error({}, format("cannot write to standard output: {}", std::strerror(errno)));
    }
    return status;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "error: %s\nhint: see `%s --help`\n", error.what(), program.c_str());
    return 2;
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics)
      std::fputs(render(diagnostic, files).c_str(), stderr);
    return 1;
  }
}

}  // namespace

int guard(const std::string& program, const std::function<int(std::vector<SourceFile>& files)>& body) {
  // A closed pipe or a cap on file sizes then fails the write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) std::signal(fault, explainCrash);
  // Memory can run out inside a library function that may not throw.
  std::set_terminate([] {
    explainFailure();
    std::_Exit(1);
  });
  try {
    return report(program, body);
  } catch (...) {
    explainFailure();
    return 1;
  }
}

void warn(const Diagnostic& warning, const std::vector<SourceFile>& files) {
  const std::string place =
      warning.where ? format("{}:{}: ", files[warning.where.file].path, warning.where.line) : "";
  std::fprintf(stderr, "%swarning: %s\n", place.c_str(), warning.message.c_str());
}

}  // namespace shoal::rt
