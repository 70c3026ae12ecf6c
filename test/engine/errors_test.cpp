// Faults during a run: which one is reported, and where.
#include "rt/heap/memory.h"
#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

void raiseNumber(Lane* lane, int64_t site, int64_t number) {
  const Word part = integer(number);
  shoal_raise(lane, site, "i", &part);
}

void killBelow(Lane* host, double bound, uint32_t where) {
  launch(host, "SS>", kObserves, {real(bound), integer(line(where))}, [](Slot slot) {
    if (uniform(slot.lane) < slot.scalar(0).real) kill(slot.lane, slot.scalar(1).integer);
  });
}

TEST(Errors, TheLowestBlockWinsOnAnyNumberOfThreads) {
  HandModel model(0, [](Lane* host, Word*) {
    host->site = line(4);
    launch(host, ">", 0, {}, [](Slot slot) {
      if (slot.lane->slot > 30'000) raiseNumber(slot.lane, 0, slot.lane->slot);
    });
    raiseNumber(host, line(5), 0);  // later than the kernel's
  });
  for (const int threads : {1, 3, 3, 3}) {
    const Diagnostic failure = model.failure({.particles = 100'000, .threads = threads});
    EXPECT_EQ(failure.message, "30001");
    EXPECT_EQ(failure.where.line, 4U);
  }
}

TEST(Errors, ExtinctionNamesTheLastObservationAndHidesLaterFaults) {
  HandModel model(0, [](Lane* host, Word*) {
    killBelow(host, 0.5, 8);
    killBelow(host, 1, 2);
    killBelow(host, 1, 9);
    raiseNumber(host, line(10), 0);
  });
  const Diagnostic failure = model.failure({.particles = 3000, .repeat = 2});
  EXPECT_TRUE(mentions(failure, "every particle has weight zero"));
  EXPECT_EQ(failure.where.line, 2U);
}

TEST(Errors, TheHostLearnsOfExtinctionAtACheckpoint) {
  HandModel model(0, [](Lane* host, Word*) {
    killBelow(host, 1, 2);
    shoal_checkpoint(host, 0);
    EXPECT_EQ(host->logWeight, kDead);
  });
  EXPECT_EQ(model.failure({}).where.line, 2U);
}

TEST(Errors, AUniformObservationCanEndTheRun) {
  HandModel model(0, [](Lane* host, Word*) {
    killBelow(host, 0.5, 8);
    kill(host, line(3));
  });
  EXPECT_EQ(model.failure({}).where.line, 3U);
}

[[maybe_unused]] int64_t descend(Lane* lane, int64_t left, bool holdsColumns) {
  if (static_cast<const char*>(__builtin_frame_address(0)) < lane->stackLimit)
    shoal_stack_exhausted(lane, line(6));
  const Handle held = holdsColumns ? launch(lane, ">N", 0, {}, [](Slot) {}) : Handle();
  return left == 0 ? 0 : 1 + descend(lane, left - 1, holdsColumns);
}

// Lowers the memory limit, and with it the size of stacks, while it lives.
class SmallMemory : public testing::Test {
  void SetUp() override { setMemoryLimit(memoryInUse() + (size_t{64} << 20)); }
  void TearDown() override { setMemoryLimit(limit_); }
  size_t limit_ = memoryLimit();
};

#if !__has_feature(thread_sanitizer)  // whose own record of calls is too short for these
TEST(Errors, DeepRecursionWorks) {
  HandModel(0, [](Lane* host, Word*) { EXPECT_EQ(descend(host, 500'000, false), 500'000); }).run({});
}

TEST_F(SmallMemory, EndlessRecursionIsAnErrorInKernelsAndInHostCode) {
  HandModel inKernel(0, [](Lane* host, Word*) {
    launch(host, ">", 0, {}, [](Slot slot) {
      if (slot.lane->slot >= 300) descend(slot.lane, -1, false);
    });
  });
  HandModel inHost(0, [](Lane* host, Word*) { descend(host, -1, true); });
  for (HandModel* model : {&inKernel, &inHost}) {
    const Diagnostic failure = model->failure({.particles = 1000, .threads = 2});
    EXPECT_TRUE(mentions(failure, "recursion")) << failure.message;
    EXPECT_EQ(failure.where.line, 6U);
  }
}
#endif

TEST_F(SmallMemory, ExhaustionIsAnError) {
  HandModel model(0, [](Lane* host, Word*) {
    host->site = line(7);
    launch(host, ">", 0, {},
           [](Slot) { const Handle huge(shoal_array_new(100'000'000, 1, 0, ObjectKind::Array)); });
  });
  const Diagnostic failure = model.failure({.particles = 10});
  EXPECT_TRUE(mentions(failure, "out of memory"));
  EXPECT_EQ(failure.where.line, 7U);
  EXPECT_TRUE(mentions(model.failure({.particles = 100'000'000}), "out of memory"));
  EXPECT_TRUE(mentions(model.failure({.particles = INT64_MAX}), "--particles"));
}

}  // namespace
}  // namespace shoal::rt::test
