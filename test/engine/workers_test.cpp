// The pool of threads. Each job claims to be slow, so that it is shared however busy the machine is.
#include "rt/population/workers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <latch>

namespace shoal::rt::test {
namespace {

TEST(Workers, EveryThreadTakesPartAlsoAfterItHasSlept) {
  Workers workers(3);
  for (int job = 0; job < 5; ++job) {
    std::latch together(3);
    std::vector<int> threads(3);
    workers.forEachLong(3, [&](size_t task) {
      threads[task] = Workers::currentThread();
      together.arrive_and_wait();
    });
    std::ranges::sort(threads);
    EXPECT_EQ(threads, (std::vector{0, 1, 2}));
    std::this_thread::sleep_for(std::chrono::milliseconds(job));
  }
}

TEST(Workers, EachTaskRunsOnceAlsoInsideAnother) {
  Workers workers(4);
  for (size_t job = 0; job < 2000; ++job) {
    std::vector<int> runs(job % 23);
    workers.forEachLong(runs.size(), [&](size_t task) {
      if (task % 5 == 4) std::this_thread::yield();
      if (runs.size() > 1) return workers.forEachLong(2, [&](size_t) { ++runs[task]; });
      runs[task] += 2;
    });
    ASSERT_EQ(runs, std::vector(runs.size(), 2));
  }
}

TEST(Workers, TheLowestFailureArrivesThoughItIsTheLatest) {
  Workers workers(2);
  for (int job = 0; job < 20; ++job) {
    std::latch later(1);
    try {
      workers.forEachLong(2, [&](size_t task) {
        task == 0 ? later.wait() : later.count_down();
        throw std::runtime_error(std::to_string(task));
      });
      FAIL();
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "0");
    }
  }
}

}  // namespace
}  // namespace shoal::rt::test
