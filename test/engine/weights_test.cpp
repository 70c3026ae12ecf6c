// Weight sums, resampling and the genealogy, against plain references.
#include "rt/population/weights.h"

#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "rt/population/ancestors.h"
#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

// Spread over a few or many orders of magnitude, with stretches of dead particles and at least one alive.
std::vector<double> someLogWeights(std::mt19937_64& random) {
  std::vector<double> logs(1 + random() % (random() % 8 ? 700 : 10'000));
  std::normal_distribution<double> spread(-1000, std::array{0.01, 1.0, 5.0, 400.0}[random() % 4]);
  const uint64_t stretch = std::array{2, 30, 600}[random() % 3];
  bool alive = true;
  for (double& log : logs) {
    alive ^= random() % stretch == 0;
    log = alive ? spread(random) : kDead;
  }
  logs[random() % logs.size()] = -1000;
  return logs;
}

Weights summed(const std::vector<double>& logs) {
  const Blocks blocks(logs.size());
  Weights weights(blocks);
  std::ranges::copy(logs, weights.logs());
  for (size_t block = 0; block < blocks.count(); ++block) weights.sum(block);
  weights.combine();
  return weights;
}

TEST(Weights, SumsAgreeWithScalarArithmetic) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const std::vector<double> logs = someLogWeights(random);
    const Weights weights = summed(logs);
    const std::vector<double> normalised = weights.normalised();
    const double total = logSumExp(logs);
    double squares = 0, worst = 0;
    for (size_t i = 0; i < logs.size(); ++i) {
      const double expected = std::exp(logs[i] - total);
      squares += expected * expected;
      worst = std::max(worst, std::abs(normalised[i] - expected) / (expected + 1e-100));
    }
    RC_ASSERT(worst < 1e-11);
    RC_ASSERT(std::abs(weights.logMean() - (total - std::log(logs.size()))) < 1e-11);
    RC_ASSERT(std::abs(weights.ess() * squares - 1) < 1e-11);
  }));
}

TEST(Weights, ResamplingIsSystematicAndKeepsTheGenealogy) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const std::vector<double> logs = someLogWeights(random);
    const auto count = uint32_t(logs.size());
    const Blocks blocks(count);
    const Weights weights = summed(logs);
    const double offset = std::array{0.0, 1 - 0x1p-53, double(random() >> 11) * 0x1p-53}[random() % 3];

    std::vector<uint32_t> starts(padded(count) + 1, count), before(padded(count)), after(count);
    std::vector<Word> slots(count), parents(padded(count)), again(parents);
    for (uint32_t i = 0; i < count; ++i) {
      slots[i].integer = i;
      before[i] = random() % 9;
    }
    for (size_t block = 0; block < blocks.count(); ++block)
      weights.placeOffspring(block, offset, starts.data());
    for (size_t block = 0; block < blocks.count(); ++block) {
      Ancestors(blocks[block]).split({starts.data(), count}, {before.data(), after.data(), 9});
      Ancestors ancestors(blocks[block]);  // which gathers a second column in another way
      ancestors.gather({starts.data(), count}, slots.data(), parents.data());
      ancestors.gather({starts.data(), count}, slots.data(), again.data());
    }
    RC_ASSERT(std::ranges::equal(parents, again, {}, &Word::integer, &Word::integer));

    std::vector<double> upTo(count + 1);
    const double total = logSumExp(logs);
    for (uint32_t i = 0; i < count; ++i) upTo[i + 1] = upTo[i] + count * std::exp(logs[i] - total);
    int wrong = 0;
    for (uint32_t child = 0; child < count; ++child) {
      const int64_t parent = parents[child].integer, previous = child ? parents[child - 1].integer : parent;
      const double point = child + 1 - offset;
      wrong += logs[parent] == kDead || point < upTo[parent] - 1e-6 || point > upTo[parent + 1] + 1e-6;
      const uint32_t split = std::accumulate(before.begin() + previous + 1, before.begin() + parent + 1, 9U,
                                             [](uint32_t a, uint32_t b) { return std::min(a, b); });
      wrong += child > 0 && after[child] != split;
    }
    RC_ASSERT(wrong == 0);
  }));
}

// So many that the search for a block's ancestors goes by blocks.
TEST(Ancestors, AreFoundAmongMany) {
  constexpr uint32_t kCount = 300'007;
  std::mt19937_64 random(1);
  std::vector<uint32_t> parents(kCount), starts(kCount + 1);
  std::vector<Word> slots(kCount), found(padded(kCount));
  for (uint32_t& parent : parents) parent = random() % 2 ? random() % kCount : random() % 7 * 49'152;
  std::ranges::sort(parents);
  for (const uint32_t parent : parents) ++starts[parent + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (uint32_t i = 0; i < kCount; ++i) slots[i].integer = i;
  const Blocks blocks(kCount);
  for (size_t block = 0; block < blocks.count(); ++block)
    Ancestors(blocks[block]).gather({starts.data(), kCount}, slots.data(), found.data());
  EXPECT_TRUE(std::ranges::equal(std::span(found).first(kCount), parents, {}, &Word::integer));
}

}  // namespace
}  // namespace shoal::rt::test
