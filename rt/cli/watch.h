// While it lives, Ctrl-C asks a run to stop, and a terminal shows the progress of one that takes over a
// second.
#pragma once

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "rt/inference.h"

namespace shoal::rt {

// Only one may exist at a time.
class Watch {
 public:
  Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Progress progress;

 private:
  void draw();

  struct sigaction former_{};
  std::mutex mutex_;
  std::condition_variable ended_;
  bool ending_ = false;
  std::thread painter_;
};

}  // namespace shoal::rt
