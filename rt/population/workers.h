// A pool of threads whose caller works too. Each thread starts on the same share of the tasks every time, so
// that blocks stay in its cache, and then steals. Work that is too small to gain from threads wakes none.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "rt/heap/memory.h"

namespace shoal::rt {

class Workers {
 public:
  using Clock = std::chrono::steady_clock;

  // What one kind of job took for each task the last time. It decides who does the work, never the result.
  struct Pace {
    Clock::duration perTask{0};
  };

  explicit Workers(int threads) : shares_(threads) {}
  ~Workers();

  int threads() const { return int(shares_.size()); }
  static int currentThread();  // from 0, which is the caller

  // Calls `task` with each index below `count`. If some throw, it is the lowest one's exception that arrives.
  // A task may call this too, and then does that work itself.
  template <class Task>
  void forEach(size_t count, Pace& pace, const Task& task) {
    if (threads() == 1 || count < 2 || working_) {
      for (size_t index = 0; index < count; ++index) task(index);
      return;
    }
    job_ = {[](const void* state, size_t index) { (*static_cast<const Task*>(state))(index); }, &task};
    run(count, pace);
  }

  // The same for tasks that are known to be long, so that threads share them from the first.
  template <class Task>
  void forEachLong(size_t count, const Task& task) {
    Pace slow{std::chrono::seconds(1)};
    forEach(count, slow, task);
  }

 private:
  struct Job {
    void (*call)(const void* state, size_t index);
    const void* state;
  };

  // The tasks that no thread has claimed: the first in the low half, and the end in the high half.
  struct alignas(kCacheLine) Share {
    std::atomic<uint64_t> range;
  };

  // Spins briefly, and then sleeps.
  class Signal {
   public:
    template <class Condition>
    void await(Condition holds);
    void notify();

   private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<int> sleepers_;
  };

  void run(size_t count, Pace& pace);
  void runAtPace(size_t count, Pace& pace);
  bool repaysStarting(Clock::duration job);
  void runTogether(size_t first, size_t count, Pace& pace);
  void settle(Clock::duration saved);
  void startThreads();
  void serve(int thread);
  size_t work(int thread);
  void attempt(size_t index);

  std::vector<Share> shares_;
  std::vector<std::thread> helpers_;
  bool started_ = false;
  bool working_ = false;
  Clock::duration shareable_{0}, credit_{0}, backOff_{0};
  Clock::time_point aloneUntil_;
  Job job_{};
  alignas(kCacheLine) std::atomic<uint64_t> jobs_;
  std::atomic<int> callersCpu_{-1};
  std::atomic<bool> stopping_;
  std::atomic<size_t> failedTask_;
  alignas(kCacheLine) std::atomic<size_t> unfinished_;
  Signal posted_, finished_;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
};

}  // namespace shoal::rt
