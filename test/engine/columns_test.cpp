// Columns across resampling: lazy against eager, references, variables, and the memory of stored paths.
#include <random>

#include "rt/heap/memory.h"
#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

using Columns = LeakChecked;

void weighAtRandom(Lane* host) {
  launch(host, ">", kObserves, {}, [](Slot slot) {
    slot.lane->logWeight += 1.5 * normal(slot.lane);
    if (uniform(slot.lane) < 0.05) kill(slot.lane, line(1));
  });
  shoal_checkpoint(host, line(1));
}

Handle randomNumbers(Lane* host) {
  return launch(host, ">N", 0, {}, [](Slot slot) { slot[0].real = uniform(slot.lane); });
}

// A path kept twice: as lazy columns, and as an array in each particle, which is permuted at once.
class TwoPaths {
 public:
  explicit TwoPaths(Lane* host) : host_(host), lazy_(shoal_array_new(0, 1, 0, ObjectKind::ColumnArray)) {
    const Handle empty(shoal_array_new(0, 1, 0, ObjectKind::Array));
    eager_ = Handle(shoal_column_splat(host, reference(empty), true));
  }

  void push(Handle column) {
    eager_ = launch(host_, "TN>O", 0, {give(eager_), reference(column)}, [](Slot slot) {
      slot[2].object = append(static_cast<Array*>(std::exchange(slot[0].object, nullptr)), {&slot[1], 1});
    });
    lazy_ = Handle(append(takeArray(lazy_), std::array{give(column)}));
  }

  void compareAsInput(int64_t index) {
    launch(host_, "SNO>", 0, {integer(index), *elementOf(lazy_.array(), index), reference(eager_)},
           [](Slot slot) {
             if (elementOf(asArray(slot[2].object), slot.scalar(0).integer)->real != slot[1].real)
               throw Error({}, "an input differs");
           });
  }

  void compareInsideKernel(int64_t index) {
    launch(host_, "SRO>", 0, {integer(index), reference(lazy_), reference(eager_)}, [](Slot slot) {
      const int64_t at = slot.scalar(0).integer;
      auto* column = static_cast<Column*>(elementOf(asArray(slot.scalar(1).object), at)->object);
      if (elementOf(asArray(slot[2].object), at)->real !=
          shoal_column_refresh(slot.lane, column)[slot.lane->slot].real)
        throw Error({}, "a refreshed column differs");
    });
  }

  void compareWhole() {
    launch(host_, "RO>", 0, {reference(lazy_), reference(eager_)}, [](Slot slot) {
      const Handle plain(shoal_columns_to_varying(slot.lane, asArray(slot.scalar(0).object)));
      if (!equalValues(plain.get(), slot[1].object)) throw Error({}, "the paths differ");
    });
  }

  void returnBoth(Word* results) {
    results[0] = give(lazy_);
    results[1] = give(eager_);
  }

 private:
  Lane* host_;
  Handle lazy_, eager_;
};

void expectEqualPaths(const Draws& draws) {
  const std::vector<Word>& eager = draws.leaves[1].values;
  int wrong = 0;
  for (size_t t = 0; t < draws.leaves[0].length; ++t) {
    const std::vector<int64_t> lazy = expanded(draws.leaves[0].elements[t]);
    ASSERT_EQ(lazy.size(), eager.size());
    for (size_t i = 0; i < lazy.size(); ++i)
      wrong += draws.weights[i] > 0 && lazy[i] != elementOf(asArray(eager[i].object), int64_t(t))->integer;
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(Columns, LazyPathsEqualEagerOnes) {
  // The largest population has a past that is pruned several times.
  for (const auto& [particles, threads] : {std::pair{1, 1}, {70, 1}, {1000, 3}, {9000, 3}}) {
    constexpr int kSteps = 120;
    HandModel model(2, [&](Lane* host, Word* results) {
      std::mt19937_64 random(particles);
      TwoPaths paths(host);
      for (int t = 0; t < kSteps; ++t) {
        paths.push(random() % 10 ? randomNumbers(host) : splat(host, real(t)));
        if (particles > 1)
          for (uint64_t times = random() % 3; times > 0; --times) weighAtRandom(host);
        if (random() % 4 == 0) paths.compareAsInput(int64_t(random() % (t + 1)));
        if (random() % 8 == 0) paths.compareInsideKernel(int64_t(random() % (t + 1)));
        if (t == 10) paths.compareWhole();
      }
      for (int t = 0; t < kSteps; t += 3) paths.compareAsInput(t);
      paths.returnBoth(results);
    });
    const Outcome outcome = model.run({.particles = particles, .threads = threads});
    ASSERT_EQ(outcome.sweeps[0].leaves[0].length, kSteps);
    expectEqualPaths(outcome.sweeps[0]);
  }
}

// Wide enough for pruning to go in several stretches, and with too few columns to give each thread its own.
TEST_F(Columns, ThreadsChangeNoBitOfAPrunedPath) {
  HandModel model(1, [](Lane* host, Word* results) {
    Handle path(shoal_array_new(0, 1, 0, ObjectKind::ColumnArray));
    for (int t = 0; t < 24; ++t) {
      for (int k = 0; k < t % 5; ++k) {
        Handle column = randomNumbers(host);
        path = Handle(append(takeArray(path), std::array{give(column)}));
      }
      weighAtRandom(host);
    }
    results[0] = give(path);
  });
  const Outcome one = model.run({.particles = 33'000, .threads = 1});
  const Outcome three = model.run({.particles = 33'000, .threads = 3});
  const std::vector<Leaf>& path = one.sweeps[0].leaves[0].elements;
  for (size_t t = 0; t < path.size(); ++t)
    EXPECT_TRUE(expanded(path[t]) == expanded(three.sweeps[0].leaves[0].elements[t])) << t;
}

TEST_F(Columns, VariablesFollowTheirParticles) {
  HandModel model(1,
                  [](Lane* host, Word* results) {
                    const Handle name = randomNumbers(host);
                    launch(host, "N>", 0, {reference(name)}, [](Slot slot) {
                      slot.lane->variables[0][slot.lane->slot].real += slot[0].real;
                      slot.lane->variables[1][slot.lane->slot].object = makeSum(0, {&slot[0], 1}, 0);
                    });
                    for (int t = 0; t < 10; ++t) weighAtRandom(host);
                    Handle agrees = launch(host, "N>N", 0, {reference(name)}, [](Slot slot) {
                      slot[1].real =
                          slot.lane->variables[0][slot.lane->slot].real == slot[0].real &&
                          fieldsOf(slot.lane->variables[1][slot.lane->slot].object)->real == slot[0].real;
                    });
                    results[0] = give(agrees);
                  },
                  {Argument::Numbers, Argument::Objects});
  const Outcome outcome = model.run({.particles = 2000, .repeat = 2});
  for (const Draws& draws : outcome.sweeps) {
    EXPECT_GT(draws.resamplings, 2U);
    EXPECT_NEAR(meanOf(draws, 0), 1, 1e-12);
  }
}

TEST_F(Columns, ASharedColumnIsClonedBeforeItIsTaken) {
  HandModel model(1, [](Lane* host, Word* results) {
    Handle names = launch(host, ">O", 0, {}, [](Slot slot) { slot[0].object = makeString("kept"); });
    Handle copy = names;
    launch(host, "T>", 0, {give(copy)}, [](Slot slot) { release(std::exchange(slot[0].object, nullptr)); });
    results[0] = give(names);
  });
  const Outcome outcome = model.run({.particles = 300});
  for (const Word& name : outcome.sweeps[0].leaves[0].values) EXPECT_EQ(textOf(name.object), "kept");
}

// The most memory in use while a filter runs beside a parameter that only its end reads.
size_t peakMemory(int steps, bool keepsPath) {
  const size_t before = memoryInUse();
  size_t peak = 0;
  HandModel model(0, [&](Lane* host, Word*) {
    std::vector<Handle> path{randomNumbers(host)};
    for (int t = 0; t < steps; ++t) {
      if (!keepsPath) path.resize(1);
      path.push_back(randomNumbers(host));
      launch(host, ">", kObserves, {}, [](Slot slot) { slot.lane->logWeight -= 8 * uniform(slot.lane); });
      shoal_checkpoint(host, 0);
      peak = std::max(peak, memoryInUse());
    }
    for (const Handle& column : path) {
      launch(host, "N>", 0, {reference(column)}, [](Slot) {});
      peak = std::max(peak, memoryInUse());
    }
  });
  model.run({.particles = 4000});
  return peak - before;
}

TEST_F(Columns, MemoryStaysFarBelowStepsTimesParticles) {
  EXPECT_LT(peakMemory(1500, true), size_t{10} << 20);  // dense, it would be 72 MB
  EXPECT_LT(peakMemory(1500, false), size_t{9} << 20);  // with every generation kept, 24 MB
}

TEST_F(Columns, AModelWithoutKernelsCostsNothingPerParticle) {
  HandModel model(1, [](Lane* host, Word* results) {
    const std::vector<Word> zeros(750);
    const Handle plain(makeArray(750, zeros.data(), 1, 0));
    results[0].object = shoal_columns_from_uniform(host, plain.array());
    host->logWeight = -3;
  });
  const Outcome outcome = model.run({.particles = 1'000'000'000});
  EXPECT_EQ(outcome.logEvidence, -3);
  EXPECT_EQ(outcome.sweeps[0].weights, std::vector{1.0});
  EXPECT_TRUE(outcome.sweeps[0].leaves[0].elements[749].uniform);
}

}  // namespace
}  // namespace shoal::rt::test
