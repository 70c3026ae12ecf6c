// How a run ends when it has been asked to stop. A driver that has draws to report catches it.
#pragma once

#include "rt/inference.h"

namespace shoal::rt {

struct Interrupted : Error {
  Interrupted() : Error({}, "interrupted before there were any draws to report") {}
};

// Counts a step, unless the run counts in larger units, and throws if the run is to stop.
inline void poll(Progress* progress) {
  if (!progress) return;
  if (progress->stop.load(std::memory_order_relaxed)) throw Interrupted();
  if (progress->total.load(std::memory_order_relaxed) == 0)
    progress->steps.store(progress->steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace shoal::rt
