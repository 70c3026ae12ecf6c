// Recursions that draw, which run as stages on vector lanes (passes/regroup.h), against one particle at a
// time.
#include <cmath>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

// A tree; two functions that call each other, one from a loop, with a bool and an array in their frames; and
// a descent that often goes past the last frame.
constexpr const char* kRecursions = R"(
  data steps: [real] = [0.5, 1.5];
  fn leaves(p: real) -> int { return sample(Bernoulli(p)) ? leaves(p) + leaves(p) : 1; }
  fn even(sizes: [real]) -> real {
    var total = 0.0;
    for size in sizes {
      let doubled ~ Bernoulli(0.5);
      if sample(Bernoulli(0.25)) { total += odd(sizes) * (doubled ? 2 : 0); }
      total += size;
    }
    return total;
  }
  fn odd(sizes: [real]) -> real {
    if sample(Bernoulli(0.5)) { return 1; }
    return even(sizes);
  }
  fn descend() -> int {
    if sample(Bernoulli(0.05)) { return 0; }
    factor log(0.98);
    return descend() + 1;
  }
  model { return { leaves: leaves(0.3), even: even(steps), depth: descend() }; })";

constexpr const char* kSmc = "--method smc --particles 20011 --seed 1 --json";

class Recursion : public Shell {
 protected:
  static void expectSame(const std::string& left, const std::string& right) {
    EXPECT_NEAR(numberIn(left, "log_evidence"), numberIn(right, "log_evidence"), 1e-9);
    for (const char* name : {"leaves", "even", "depth"})
      EXPECT_NEAR(numberIn(left, "mean", name), numberIn(right, "mean", name), 1e-9) << name;
  }
};

TEST_F(Recursion, StagesGiveTheExactMeans) {
  write("m.ppl", kRecursions);
  const std::string ir = output("SHOAL_VERIFY=1 shoal emit m.ppl --stage regroup");
  ASSERT_PRED_FORMAT2(testing::IsSubstring, "hand_over", ir);
  const std::string summary = output(format("shoal run m.ppl {}", kSmc));
  constexpr double kGoesOn = 0.95 * 0.98;
  for (const auto& [name, exact] :
       {std::pair{"leaves", 0.7 / 0.4}, {"even", 3.0}, {"depth", kGoesOn / (1 - kGoesOn)}})
    EXPECT_NEAR(numberIn(summary, "mean", name), exact,
                5 * numberIn(summary, "sd", name) / std::sqrt(numberIn(summary, "ess", name)))
        << name;
}

TEST_F(Recursion, EveryWidthAndThreadCountAgrees) {
  write("m.ppl", kRecursions);
  const std::string alone = output(format("shoal run m.ppl {} --threads 1 --no-pass vectorize", kSmc));
  const std::string staged = output(format("shoal run m.ppl {} --threads 1", kSmc));
  expectSame(staged, alone);
  EXPECT_EQ(resultIn(output(format("shoal run m.ppl {} --threads 3", kSmc))), resultIn(staged));
  for (const char* cpu : {"x86-64", "x86-64-v3"}) {
    SCOPED_TRACE(cpu);
    expectSame(output(format("shoal build m.ppl --cpu {} -o m && ./m {}", cpu, kSmc)), alone);
  }
}

TEST_F(Recursion, AFaultInAStageHasItsPlace) {
  write("m.ppl", R"(data sizes: [int] = [1, 2, 3];
    fn dive(depth: int) -> int {
      if sample(Bernoulli(0.5)) { return 0; }
      return dive(depth + 1) + sizes[depth];
    }
    model { return dive(0); })");
  expectFailure(format("shoal run m.ppl {}", kSmc), 1, "m.ppl:4:");
}

TEST_F(Recursion, AnEndlessOneIsRefused) {
  write("m.ppl", "fn dive() -> real { return sample(Normal(0, 1)) * dive(); }\nmodel { return dive(); }");
  expectFailure(format("shoal run m.ppl {}", kSmc), 1, "recursion");
}

}  // namespace
}  // namespace shoal::test
