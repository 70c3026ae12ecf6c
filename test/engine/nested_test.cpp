// Enumeration, and queries nested in a particle.
#include <atomic>

#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

using Nested = LeakChecked;

constexpr Settings kEnumerate{.method = Method::Enumerate};

int64_t roll(Lane* lane, int64_t sides) {
  lane->logWeight -= std::log(sides);
  return 1 + shoal_choose(lane, sides);
}

TEST_F(Nested, EnumerationIsExactWhenTheNumberOfDrawsVaries) {
  // One to three dice, given that their sum is 3: the chances are 1/6, 2/36 and 1/216.
  HandModel model(1, [](Lane* lane, Word* results) {
    const int64_t dice = roll(lane, 3);
    int64_t sum = 0;
    for (int64_t i = 0; i < dice; ++i) sum += roll(lane, 6);
    if (sum != 3) return kill(lane, line(1));
    results[0].real = double(dice);
  });
  const Outcome outcome = model.run(kEnumerate);
  EXPECT_EQ(outcome.particles, 4);
  EXPECT_NEAR(*outcome.logEvidence, std::log(49.0 / 216 / 3), 1e-14);
  EXPECT_NEAR(meanOf(outcome.sweeps[0], 0), (36 + 2 * 12 + 3) / 49.0, 1e-14);
}

TEST_F(Nested, AnUnboundedModelIsRefused) {
  for (const int64_t sides : {2, 1'000'000}) {
    HandModel model(0, [&](Lane* lane, Word*) {
      lane->site = line(2);
      while (roll(lane, sides) == 1) {
      }
    });
    const Diagnostic failure = model.failure(kEnumerate);
    EXPECT_TRUE(mentions(failure, "too large to enumerate"));
    EXPECT_EQ(failure.hint, "use --method smc instead");
    EXPECT_EQ(failure.where.line, 2U);
  }
}

struct Reply {
  Handle values, logWeights;
  double logEvidence;

  Reply(Lane* lane, const Query& query, Word capture, int64_t particles = 0) {
    std::array<Word, 3> results{};
    if (particles == 0) {
      shoal_infer_exact(lane, &query, &capture, results.data());
    } else {
      shoal_infer_smc(lane, &query, particles, &capture, results.data());
    }
    values = Handle(results[0].object);
    logWeights = Handle(results[1].object);
    logEvidence = results[2].real;
  }

  double mass(int64_t value) const {
    for (int64_t i = 0; i < lengthOf(values.array()); ++i)
      if (elementOf(values.array(), i)->integer == value)
        return std::exp(elementOf(logWeights.array(), i)->real);
    return 0;
  }
};

Word single(int64_t value) { return {.object = makeArray(1, std::array{integer(value)}.data(), 1, 0)}; }

constexpr Argument kScalar = Argument::Scalar, kReference = Argument::Reference;
std::atomic<int> bodiesRun;

TEST_F(Nested, ExactAnswersMergeValuesAndAreReusedForEqualCaptures) {
  static constexpr Query kParity{
      [](Lane* lane, const Word* captures, Word* results) {
        ++bodiesRun;
        results[0] = single(roll(lane, elementOf(asArray(captures[0].object), 0)->integer) % 2);
      },
      &kReference,
      1,
      1,
      0,
      0,
      0};
  bodiesRun = 0;
  HandModel(0, [](Lane* host, Word*) {
    launch(host, ">", 0, {}, [](Slot slot) {
      const int64_t sides = slot.lane->slot % 2 ? 3 : 5;
      const Reply reply(slot.lane, kParity, reference(Handle(single(sides).object)));
      EXPECT_EQ(lengthOf(reply.values.array()), 2);
      EXPECT_NEAR(reply.mass(1), sides == 3 ? 2.0 / 3 : 3.0 / 5, 1e-14);
      EXPECT_NEAR(reply.logEvidence, 0, 1e-14);
    });
  }).run({.particles = 100});
  EXPECT_EQ(bodiesRun, 2 * (3 + 5));  // a cheap answer is kept when it is asked for again
}

// A uniform draw that is observed to be below the capture, and whether it is in the lower half of that.
void belowBound(Lane* host, const Word* captures, Word* results) {
  ++bodiesRun;
  Handle value = launch(host, "S>O", kObserves, {captures[0]}, [](Slot slot) {
    const double ratio = uniform(slot.lane) / slot.scalar(0).real;
    if (ratio > 1) return kill(slot.lane, line(1));
    slot[1] = single(ratio < 0.5);
  });
  shoal_checkpoint(host, 0);
  results[0] = give(value);
}

template <int64_t kFlags>
Draws innerMasses(int threads) {
  static constexpr Query kQuery{belowBound, &kScalar, 1, 1, 0, kFlags, 0};
  bodiesRun = 0;
  HandModel model(1, [](Lane* host, Word* results) {
    Handle masses = launch(host, ">N", 0, {},
                           [](Slot slot) { slot[0].real = Reply(slot.lane, kQuery, real(0.2), 50).mass(1); });
    results[0] = give(masses);
  });
  return model.run({.particles = 2000, .threads = threads}).sweeps[0];
}

TEST_F(Nested, InnerSmcIsUnbiasedAndIndependentOfThreads) {
  const Draws draws = innerMasses<0>(1);
  EXPECT_NEAR(meanOf(draws, 0), 0.1, 4 * 0.3 / std::sqrt(50 * 2000 / 2));
  EXPECT_EQ(expanded(draws.leaves[0]), expanded(innerMasses<0>(3).leaves[0]));
}

TEST_F(Nested, InnerSmcWithUniformInputsIsSolvedOnce) {
  const Draws draws = innerMasses<kUniformInputs>(1);
  EXPECT_EQ(bodiesRun, 1);
  EXPECT_EQ(expanded(draws.leaves[0]), expanded(innerMasses<kUniformInputs>(3).leaves[0]));
}

TEST_F(Nested, AQueryWithoutSurvivorsIsEmpty) {
  static constexpr Query kQuery{belowBound, &kScalar, 1, 1, 0, 0, 0};
  HandModel(0, [](Lane* host, Word*) {
    const Reply reply(host, kQuery, real(0), 10);
    EXPECT_EQ(lengthOf(reply.values.array()), 0);
    EXPECT_EQ(reply.logEvidence, kDead);
    EXPECT_GT(Reply(host, kQuery, real(1), 10).logEvidence, -1e-12);  // in the same population
  }).run({});
}

// Rolls a die as the enclosing particle unless it has one already. A 1 is fatal.
void rememberedRoll(Lane* lane, const Word* /*arguments*/, Word* results) {
  Word& memory = lane->variables[0][lane->slot];
  if (memory.integer == 0) memory.integer = roll(lane, 3);
  if (memory.integer == 1) kill(lane, line(1));
  results[0] = memory;
}

TEST_F(Nested, AnInnerParticleUsesTheMemoryOfItsOwner) {
  static constexpr Query kQuery{[](Lane* lane, const Word* captures, Word* results) {
                                  Word sides{};
                                  const int64_t coin = roll(lane, 2);
                                  shoal_call_outer(lane, line(4), captures[0].integer, rememberedRoll,
                                                   nullptr, &sides);
                                  if (lane->logWeight != kDead)
                                    results[0] = single(roll(lane, sides.integer) * coin);
                                },
                                &kScalar,
                                1,
                                1,
                                0,
                                kCallsOuter,
                                0};
  int64_t depth = 0;
  HandModel model(
      1, [&](Lane* lane, Word* results) { results[0].real = Reply(lane, kQuery, integer(depth)).mass(1); },
      {Argument::Numbers});
  const Outcome outcome = model.run(kEnumerate);
  EXPECT_NEAR(*outcome.logEvidence, std::log(2.0 / 3), 1e-14);
  EXPECT_NEAR(meanOf(outcome.sweeps[0], 0), (1.0 / 4 + 1.0 / 6) / 2, 1e-14);
  depth = 2;
  EXPECT_TRUE(mentions(model.failure(kEnumerate), "used outside"));
}

}  // namespace
}  // namespace shoal::rt::test
