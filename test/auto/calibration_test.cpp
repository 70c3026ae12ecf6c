// Over a hundred seeds, intervals cover the truth and `passert` errs as often as they say.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/format.h"
#include "test/auto/fixture.h"

namespace shoal::test {
namespace {

constexpr size_t kSeeds = 100;

class Calibration : public Auto {
 protected:
  void build(const std::string& model) const {
    write("m.ppl", model);
    output("shoal build m.ppl -o m");
  }

  std::vector<std::string> summaries(const std::string& options) const {
    const std::string all =
        sh(format("for seed in $(seq {}); do ./m --json --threads 1 --max-time 600 --seed $seed {}; done",
                  kSeeds, options))
            .out;
    std::vector<std::string> each;
    for (size_t begin = 0, end = 0; (end = all.find("\n}", begin)) != std::string::npos; begin = end + 1)
      each.push_back(all.substr(begin, end - begin));
    EXPECT_EQ(each.size(), kSeeds);
    return each;
  }

  // An error that was reported far too large would cover too, so it must also miss at half its width.
  void expectCoverage(const std::string& model, double exact, const std::string& options = {}) const {
    build(model);
    int covered = 0;
    int coveredByHalf = 0;
    for (const std::string& summary : summaries(options)) {
      expectHas(summary, R"("reliable": true)");
      const double errors = std::abs(numberIn(summary, "mean") - exact) / numberIn(summary, "mcse");
      covered += errors < 1.96;
      coveredByHalf += errors < 0.98;
    }
    EXPECT_GE(covered, 90);
    EXPECT_LE(coveredByHalf, 90);
    RecordProperty("covered", covered);
  }

  int verdicts(const std::string& verdict, const std::string& options) const {
    const auto count = std::ranges::count_if(summaries(options), [&](const std::string& summary) {
      return summary.find(format(R"("verdict": "{}")", verdict)) != std::string::npos;
    });
    RecordProperty(verdict + " " + options, int(count));
    return int(count);
  }
};

TEST_F(Calibration, OfWeightedDraws) {
  expectCoverage("model { let x ~ Normal(0, 1); factor -(x - 3)^2; return x; }", 2);
}

TEST_F(Calibration, OfAnEarlyStateOfAFilter) {
  // Given `first`, the observations are independent, and each has the variance 9 + 1.05^2.
  expectCoverage(R"(model {
    let first ~ Normal(0, 1);
    for t in 0..10 { observe 1.0 ~ Normal(sample(Normal(first, 3)), 1.05); }
    return first;
  })",
                 1 / (1 + (9 + 1.05 * 1.05) / 10), "--no-pass marginalize");
}

TEST_F(Calibration, OfAnUnboundedCount) {
  // Geometric with the ratio 0.8 * 1.1.
  expectCoverage(R"(model {
    var n = 0;
    while sample(Uniform(0, 1)) < 0.8 { n += 1; factor log(1.1); resample; }
    return n;
  })",
                 0.88 / 0.12);
}

TEST_F(Calibration, OfARareEvent) { expectCoverage("model { return sample(Uniform(0, 1)) < 3e-4; }", 3e-4); }

TEST_F(Calibration, OfAChain) {
  expectCoverage("model { let x ~ Normal(0, 1); factor -100 * (x - 8)^2; return x; }", 8 * 200.0 / 201);
}

// Under the posterior, x is normal about 2, where the prior has few draws.
constexpr const char* kMedianClaim = R"(
data claim: real;
model { let x ~ Normal(0, 1); factor -(x - 3)^2; passert x > 2, claim, 0.9; })";

TEST_F(Calibration, OfPassert) {
  build(kMedianClaim);
  EXPECT_GE(verdicts("holds", "--set claim=0.48"), 90);
  EXPECT_GE(verdicts("fails", "--set claim=0.52"), 90);
  // A claim that is just true is the hardest not to reject.
  EXPECT_LE(verdicts("fails", "--set claim=0.5 --particles 5000"), 10);
  EXPECT_LE(verdicts("fails", "--set claim=0.5 --method lmh --samples 1000"), 10);
}

}  // namespace
}  // namespace shoal::test
