#include "rt/auto/budget.h"

#include <algorithm>
#include <cmath>

#include "rt/heap/memory.h"
#include "rt/mpi/ranks.h"

namespace shoal::rt {
namespace {

constexpr double kForever = 1e9;  // seconds, which a clock can still count
constexpr size_t kMostMemory = size_t{2} << 30;
constexpr double kSummaryBytesOfDraw = 40;

}  // namespace

Budget::Budget(double seconds, Progress& progress, Ranks* ranks)
    : seconds_(std::min(seconds, kForever)), progress_(progress), ranks_(ranks) {}

double Budget::secondsLeft() const {
  const double spent = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  return std::max(0.0, seconds_ - greatest(ranks_, progress_.stop ? seconds_ : spent));
}

bool Budget::interrupted() const { return greatest(ranks_, progress_.stop ? 1 : 0) > 0; }

double Budget::memoryHeadroom(size_t before, double draws) const {
  const double used = double(std::max(takePeakMemory(), before) - before) + draws * kSummaryBytesOfDraw + 1;
  // A power of two, so that the little that depends on the number of threads hardly ever shows.
  return std::exp2(
      std::floor(-std::log2(greatest(ranks_, used / double(std::min(kMostMemory, memoryLimit() / 3))))));
}

Budget::Alarm::Alarm(const Budget& budget, double share) : progress_(budget.progress_) {
  const std::chrono::duration<double> wait(share * budget.secondsLeft());
  timer_ = std::thread([this, wait, cancelled = cancelled_.get_future()] {
    if (cancelled.wait_for(wait) == std::future_status::timeout) rang_ = !progress_.stop.exchange(true);
  });
}

Budget::Alarm::~Alarm() {
  cancelled_.set_value();
  timer_.join();
  if (rang_) progress_.stop = false;
}

}  // namespace shoal::rt
