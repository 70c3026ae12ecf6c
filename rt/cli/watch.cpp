#include "rt/cli/watch.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "rt/output/files.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kBarWidth = 30;

// A signal handler has no other way to its state.
std::atomic<Progress*> watched;
std::atomic<Clock::time_point> firstSignal;

// A later Ctrl-C ends a run that never gets to look at the request. One that follows at once is the same
// signal, sent to the process and to its group.
void onInterrupt(int /*signal*/) {
  if (Progress* progress = watched; progress && !progress->stop) {
    firstSignal = Clock::now();
    progress->stop = true;
  } else if (Clock::now() - firstSignal.load() > 200ms) {
    endBySignal(SIGINT);
  }
}

// `ofRound` is the time since the count of what is done began.
std::string describe(const Progress& progress, double seconds, double ofRound) {
  if (progress.stop) return "stopping; Ctrl-C again to quit at once";
  const auto total = double(progress.total);
  if (total == 0) {
    // The length of a single sweep is not known until it ends, so a mark goes to and fro.
    const int at = std::abs(int(seconds * 10) % (2 * kBarWidth - 2) - kBarWidth + 1);
    return format("[{}] {} steps, {:.0f} s", std::string(kBarWidth, ' ').replace(at, 1, "#"),
                  progress.steps.load(), seconds);
  }
  const double share = std::min(double(progress.done) / total, 1.0);
  std::string bar(size_t(share * kBarWidth), '#');
  bar.resize(kBarWidth, ' ');
  const std::string left = share > 0 ? format(", about {:.0f} s left", ofRound / share - ofRound) : "";
  return format("[{}] {:.0f}%, {:.0f} s{}", bar, 100 * share, seconds, left);
}

}  // namespace

Watch::Watch() {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::thread(&Watch::draw, this);
  watched = &progress;
  sigaction(SIGINT, nullptr, &former_);
  if (former_.sa_handler != SIG_IGN) std::signal(SIGINT, onInterrupt);
}

Watch::~Watch() {
  // After an interruption the handler stays, so that the signal's echo cannot end the report.
  if (!progress.stop) sigaction(SIGINT, &former_, nullptr);
  watched = nullptr;
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  ended_.notify_one();
  painter_.join();
}

void Watch::draw() {
  const auto start = Clock::now();
  std::unique_lock lock(mutex_);
  if (ended_.wait_for(lock, 1s, [&] { return ending_; })) return;
  double roundStart = 0;
  int64_t done = 0;
  do {
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (const int64_t now = progress.done; now < std::exchange(done, now)) roundStart = seconds;
    std::fprintf(stderr, "\r%s\x1b[K", describe(progress, seconds, seconds - roundStart).c_str());
  } while (!ended_.wait_for(lock, 100ms, [&] { return ending_; }));
  std::fputs("\r\x1b[K", stderr);
}

}  // namespace shoal::rt
