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
#include "rt/mpi/ranks.h"
#include "support/format.h"
#include "support/silence.h"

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

void catchSignals() {
  // A closed pipe or a cap on file sizes then fails the write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) std::signal(fault, explainCrash);
}

Ending attempt(const std::string& program, Ranks* ranks, const Body& body) {
  std::vector<SourceFile> files;
  try {
    if (ranks && !ranks->join()) ranks = nullptr;
    catchSignals();  // only now, since MPI sets handlers of its own
    if (!isFirst(ranks)) std::ignore = std::freopen("/dev/null", "w", stdout);
    const int status = body(files, ranks);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Error({}, format("cannot write to standard output: {}", std::strerror(errno)));
    }
    return {status};
  } catch (const RankLeft&) {
    return {1};
  } catch (const UsageError& error) {
    return {2, format("error: {}\nhint: see `{} --help`\n", error.what(), program)};
  } catch (const Error& error) {
    Ending ending{1};
    for (const Diagnostic& diagnostic : error.diagnostics) ending.message += render(diagnostic, files);
    return ending;
  }
}

}  // namespace

int guard(const std::string& program, bool joins, const Body& body) {
  // Memory can run out inside a library function that may not throw.
  std::set_terminate([] {
    explainFailure();
    std::_Exit(1);
  });
  Ranks ranks;
  Ending ending{1};
  try {
    ending = attempt(program, joins ? &ranks : nullptr, body);
  } catch (...) {
    explainFailure();
  }
  ending = ranks.leave(std::move(ending));
  std::fputs(ending.message.c_str(), stderr);
  return ending.status;
}

void warn(const std::vector<Diagnostic>& warnings, const std::vector<SourceFile>& files) {
  for (const Diagnostic& warning : withoutSilenced(warnings, files)) {
    const std::string place =
        warning.where ? format("{}:{}: ", files[warning.where.file].path, warning.where.line) : "";
    std::fprintf(stderr, "%swarning: %s\n", place.c_str(), warning.message.c_str());
    if (!warning.hint.empty()) std::fprintf(stderr, "hint: %s\n", warning.hint.c_str());
  }
}

}  // namespace shoal::rt
