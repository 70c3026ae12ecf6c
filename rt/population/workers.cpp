#include "rt/population/workers.h"

#include <sched.h>
#include <x86intrin.h>

#include <algorithm>
#include <fstream>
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
constexpr auto kPosting = 1us;  // what a job costs the caller even if it is left to do it all
// A job this long gains from threads even on a busy machine.
constexpr auto kAlwaysShared = 20ms;
// Threads may lose what they have lately saved, within these bounds.
constexpr auto kFirstCredit = 400us;
constexpr auto kMostCredit = 10ms;
// The caller then works alone for this many times the loss, and at least twice as long as the last time.
constexpr int kBackOff = 16;
constexpr auto kLongestBackOff = 200ms;
constexpr auto kTimeSlice = 4ms;  // what the first preemption would lose

constexpr size_t kNone = SIZE_MAX;

thread_local int threadIndex = 0;

// The processor's counter, at a nominal 3 GHz. Reading the real clock would add 4% to a small population's
// step.
Workers::Clock::time_point roughTime() {
  return Workers::Clock::time_point(std::chrono::nanoseconds(__rdtsc() / 3));
}

bool hasIdleProcessor() {
  double average = 0;
  unsigned running = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> running;
  return running < std::thread::hardware_concurrency();
}

// The kernel often wakes a thread on its waker's processor, where it would only take the caller's time.
void leave(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || sched_getcpu() != cpu || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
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
  // A lower bar, so that jobs near it do not keep waking threads and then leaving them idle.
  if (mayShare && started_ && pace.perTask * int64_t(count) >= kWorthSharing * 3 / 4)
    return runTogether(0, count, pace);
  if (pace.perTask * int64_t(count) >= kAlwaysShared) return runTogether(0, count, pace);
  job_.call(job_.state, 0);
  pace.perTask = roughTime() - start;
  const auto rest = pace.perTask * int64_t(count - 1);
  if (rest >= kAlwaysShared || (mayShare && rest >= kWorthSharing && (started_ || repaysStarting(rest)))) {
    if (count > 2) return runTogether(1, count, pace);
    if (!started_) startThreads();  // for the next job
  }
  for (size_t index = 1; index < count; ++index) job_.call(job_.state, index);
}

bool Workers::repaysStarting(Clock::duration job) {
  const bool wasShort = shareable_ < kWorthStarting;
  if ((shareable_ += job) < kWorthStarting) return false;
  if (!wasShort || hasIdleProcessor()) return true;
  aloneUntil_ = roughTime() + kBackOff * kTimeSlice;
  return false;
}

void Workers::runTogether(size_t first, size_t count, Pace& pace) {
  if (!started_) startThreads();
  const auto start = roughTime();
  failedTask_ = kNone;
  unfinished_ = count - first;
  const auto boundary = [&](size_t share) { return std::max(first, count * share / shares_.size()); };
  for (size_t share = 0; share < shares_.size(); ++share)
    shares_[share].range = boundary(share) | boundary(share + 1) << 32;
  callersCpu_.store(sched_getcpu(), std::memory_order_relaxed);
  ++jobs_;
  posted_.notify();
  const auto posted = roughTime();
  if (const size_t done = work(0)) pace.perTask = (roughTime() - posted) / done;
  finished_.await([&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  settle(pace.perTask * int64_t(count - first) - (roughTime() - start) - kPosting);
}

// Threads lose time if one is preempted while it holds a task, or if no other processor is free.
void Workers::settle(Clock::duration saved) {
  credit_ += saved;
  if (credit_ >= kMostCredit) {
    credit_ = kMostCredit;
    backOff_ = {};
  } else if (credit_ < -kFirstCredit) {
    backOff_ = std::min<Clock::duration>(std::max(2 * backOff_, -credit_ * kBackOff), kLongestBackOff);
    aloneUntil_ = roughTime() + backOff_;
    credit_ = {};
  }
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
    leave(callersCpu_.load(std::memory_order_relaxed));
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
