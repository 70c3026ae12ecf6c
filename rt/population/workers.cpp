#include "rt/population/workers.h"

#include <x86intrin.h>

#include <algorithm>
#include <memory>
#include <system_error>
#include <utility>

#include "rt/population/stack.h"

namespace shoal::rt {
namespace {

using namespace std::chrono_literals;

// Sharing a shorter job loses more to moving its columns between cores than it gains.
constexpr auto kWorthSharing = 20us;
// Threads start once the jobs that were worth sharing have taken this long in all.
constexpr auto kWorthStarting = 400us;
constexpr auto kSpin = 100us;
// When threads lose time, as they do if one is preempted while it holds a task, the caller works alone for
// this many times as long.
constexpr int kBackOff = 8;
constexpr auto kLongestBackOff = 50ms;

constexpr size_t kNone = SIZE_MAX;

thread_local int threadIndex = 0;

// The processor's counter, at a nominal 3 GHz. Reading the real clock would add 4% to a small population's
// step.
Workers::Clock::time_point roughTime() {
  return Workers::Clock::time_point(std::chrono::nanoseconds(__rdtsc() / 3));
}

// The owner takes from the front and thieves from the back.
size_t claim(std::atomic<uint64_t>& range, bool own) {
  for (uint64_t seen = range.load(std::memory_order_relaxed); uint32_t(seen) < seen >> 32;)
    if (range.compare_exchange_weak(seen, own ? seen + 1 : seen - (uint64_t{1} << 32)))
      return own ? uint32_t(seen) : (seen >> 32) - 1;
  return kNone;
}

}  // namespace

template <class Condition>
void Workers::Signal::await(Condition holds) {
  for (const auto end = roughTime() + kSpin; !holds(); _mm_pause()) {
    if (roughTime() < end) continue;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
    return;
  }
}

void Workers::Signal::notify() {
  if (sleepers_ == 0) return;
  {
    const std::lock_guard lock(mutex_);  // a sleeper is now either waiting or yet to test its condition
  }
  changed_.notify_all();
}

Workers::~Workers() {
  stopping_ = true;
  ++jobs_;
  posted_.notify();
  for (std::thread& helper : helpers_) helper.join();
}

int Workers::currentThread() { return threadIndex; }

void Workers::run(size_t count, Pace& pace) {
  const std::unique_ptr<bool, void (*)(bool*)> reset(&working_, [](bool* flag) { *flag = false; });
  working_ = true;
  runAtPace(count, pace);
}

void Workers::runAtPace(size_t count, Pace& pace) {
  const auto start = roughTime();
  const bool mayShare = start >= aloneUntil_;
  if (mayShare && started_ && pace.perTask * int64_t(count) >= kWorthSharing)
    return runTogether(0, count, pace);
  if (pace.perTask * int64_t(count) >= kLongestBackOff) return runTogether(0, count, pace);
  job_.call(job_.state, 0);
  pace.perTask = roughTime() - start;
  const auto rest = pace.perTask * int64_t(count - 1);
  if (rest >= (mayShare ? kWorthSharing : kLongestBackOff) && (shareable_ += rest) >= kWorthStarting &&
      count > 2)
    return runTogether(1, count, pace);
  if (shareable_ >= kWorthStarting && !started_) startThreads();
  for (size_t index = 1; index < count; ++index) job_.call(job_.state, index);
}

void Workers::runTogether(size_t first, size_t count, Pace& pace) {
  if (!started_) startThreads();
  const auto start = roughTime();
  failedTask_ = kNone;
  unfinished_ = count - first;
  const auto boundary = [&](size_t share) { return std::max(first, count * share / shares_.size()); };
  for (size_t share = 0; share < shares_.size(); ++share)
    shares_[share].range = boundary(share) | boundary(share + 1) << 32;
  ++jobs_;
  posted_.notify();
  const auto posted = roughTime();
  if (const size_t done = work(0)) pace.perTask = (roughTime() - posted) / done;
  finished_.await([&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  const auto end = roughTime();
  const auto lost = end - start - pace.perTask * int64_t(count - first);
  if (lost > kSpin) aloneUntil_ = end + std::min<Clock::duration>(lost * kBackOff, kLongestBackOff);
}

// A helper that cannot get its thread or its stack is no fault: the others steal its share.
void Workers::startThreads() {
  started_ = true;
  try {
    for (int thread = 1; thread < threads(); ++thread)
      helpers_.emplace_back([this, thread] {
        try {
          runOnLargeStack(threads(), [&] { serve(thread); });
        } catch (const std::bad_alloc&) {
          return;
        }
      });
  } catch (const std::system_error&) {
    return;
  }
}

void Workers::serve(int thread) {
  threadIndex = thread;
  for (uint64_t seen = 0; !stopping_; work(thread)) {
    posted_.await([&] { return jobs_ != seen || stopping_; });
    seen = jobs_;
  }
}

// A job cannot end while a claimed task is unfinished, so whoever has claimed one may read the job.
size_t Workers::work(int thread) {
  size_t done = 0;
  for (int distance = 0; distance < threads(); ++distance) {
    std::atomic<uint64_t>& range = shares_[(thread + distance) % threads()].range;
    for (size_t index = 0; (index = claim(range, distance == 0)) != kNone; ++done) attempt(index);
  }
  if (done > 0 && unfinished_.fetch_sub(done) == done) finished_.notify();
  return done;
}

void Workers::attempt(size_t index) {
  if (index > failedTask_.load(std::memory_order_relaxed)) return;
  try {
    job_.call(job_.state, index);
  } catch (...) {
    const std::lock_guard lock(failureMutex_);
    if (index > failedTask_) return;
    failedTask_ = index;
    failure_ = std::current_exception();
  }
}

}  // namespace shoal::rt
