// The time and the memory that a run may spend. Nothing else in this folder depends on the machine, and under
// MPI every rank gets the same figures.
#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "rt/inference.h"

namespace shoal::rt {

class Budget {
 public:
  Budget(double seconds, Progress& progress, Ranks* ranks);

  double seconds() const { return seconds_; }
  double secondsLeft() const;  // 0 after Ctrl-C
  bool interrupted() const;

  // By what factor a run could grow before it needs too much memory. `draws` are those that it summarised,
  // and `before` is memoryInUse() when it began.
  double memoryHeadroom(size_t before, double draws) const;

  // While it lives, inference is asked to stop after this share of the time that is left.
  class Alarm {
   public:
    Alarm(const Budget& budget, double share);
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    ~Alarm();

   private:
    Progress& progress_;
    bool rang_ = false;
    std::promise<void> cancelled_;
    std::thread timer_;
  };

 private:
  double seconds_;
  Progress& progress_;
  Ranks* ranks_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace shoal::rt
