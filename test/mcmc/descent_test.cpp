// Conditional resampling alone, against its definition.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "rt/population/conditioning.h"

namespace shoal::rt {
namespace {

class Resampler {
 public:
  explicit Resampler(const std::vector<double>& logs)
      : blocks_(logs.size()), weights_(blocks_), conditioning_(logs.size(), {}) {
    std::ranges::copy(logs, weights_.logs());
    for (size_t block = 0; block < blocks_.count(); ++block) weights_.sum(block);
    weights_.combine();
  }

  Descent descend(uint32_t parent) { return conditioning_.descend(weights_, parent).value(); }

  // Each particle's first child, and then how many children there are.
  std::vector<uint32_t> place(double offset, const Descent* descent = nullptr) const {
    std::vector<uint32_t> first(padded(blocks_.particles()) + 1, blocks_.particles());
    for (size_t block = 0; block < blocks_.count(); ++block) {
      const uint32_t end = weights_.placeOffspring(block, offset, first.data());
      if (descent) descent->enforce(blocks_[block], first.data(), end);
    }
    first.resize(blocks_.particles() + 1);
    return first;
  }

 private:
  Blocks blocks_;
  Weights weights_;
  Conditioning conditioning_;
};

// It is an ordinary resampling, seen from a child that was picked at random and has that parent.
TEST(Descent, IsSystematicResamplingGivenOneChildsParent) {
  constexpr int kTrials = 20'000;
  const std::vector<double> shares{0.15, 0.4, 0.1, 0.35};
  std::vector<double> logs = shares;
  for (double& log : logs) log = std::log(log);
  Resampler resampler(logs);
  for (uint32_t parent = 0; parent < shares.size(); ++parent) {
    std::map<std::pair<std::vector<uint32_t>, uint32_t>, double> excess;
    for (int trial = 0; trial < kTrials; ++trial) {
      const std::vector<uint32_t> plain = resampler.place((trial + 0.5) / kTrials);
      for (uint32_t child = plain[parent]; child < plain[parent + 1]; ++child)
        excess[{plain, child}] -= 1 / (shares[parent] * double(shares.size()));
      const Descent descent = resampler.descend(parent);
      excess[{resampler.place(descent.offset, &descent), descent.child}] += 1;
    }
    for (const auto& [outcome, count] : excess) EXPECT_LT(std::abs(count), 4.5 * 0.5 * std::sqrt(kTrials));
  }
}

TEST(Descent, KeepsANegligibleParentInAnyBlockAndRevivesNoOne) {
  for (const uint32_t parent : {0, 1, 255, 256, 300, 511, 512, 599}) {
    std::vector<double> logs(600);
    for (size_t i = 0; i < logs.size(); ++i) logs[i] = i % 3 == 0 || i > 500 ? kDead : std::sin(double(i));
    logs[parent] = -5000;
    Resampler resampler(logs);
    const Descent descent = resampler.descend(parent);
    const std::vector<uint32_t> first = resampler.place(descent.offset, &descent);
    EXPECT_TRUE(std::ranges::is_sorted(first));
    EXPECT_EQ(first[0], 0U);
    EXPECT_LE(first[parent], descent.child);
    EXPECT_GT(first[parent + 1], descent.child);
    for (size_t i = 0; i < logs.size(); ++i) EXPECT_TRUE(logs[i] != kDead || first[i] == first[i + 1]) << i;
  }
}

}  // namespace
}  // namespace shoal::rt
