// Under caps on memory and time, what is within each stated limit works, and what is past it gets a message.
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

class Limits : public Shell {
 protected:
  void SetUp() override {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    GTEST_SKIP() << "sanitizers need more address space than the cap";
#endif
  }
};

// 2 GB, and 20 seconds of CPU. Passing the latter is a signal, and so no status that is expected here.
const std::string kShoal = "ulimit -v 2000000 -t 20; shoal ";
const std::string kOnce = " --method importance --particles 2 --threads 1 --json";

TEST_F(Limits, SourceSize) {
  const std::string model = "model { return 7; } //";
  write("large.ppl", model + std::string((4 << 20) - model.size(), 'x'));
  EXPECT_EQ(numberIn(output(kShoal + "run large.ppl" + kOnce), "mean", "value"), 7);
  expectFailure("echo >> large.ppl; " + kShoal + "run large.ppl", 1, "4 MiB");
  expectFailure(kShoal + "run /dev/zero", 1, "4 MiB");
}

TEST_F(Limits, Nesting) {
  const auto nested = [](size_t depth) {
    return "model { return " + std::string(depth, '(') + "7" + std::string(depth, ')') + "; }";
  };
  write("deep.ppl", nested(990));
  EXPECT_EQ(numberIn(output(kShoal + "run deep.ppl" + kOnce), "mean", "value"), 7);
  write("deep.ppl", nested(1'000'000));
  expectFailure(kShoal + "run deep.ppl", 1, "nested more than");
}

TEST_F(Limits, DataSize) {
  write("sum.ppl", "data y: [int]; model { return sum(y); }");
  output("(echo y; seq 1000000) > long.csv; truncate -s 1025M huge.csv");
  EXPECT_EQ(numberIn(output(kShoal + "run sum.ppl --data long.csv" + kOnce), "mean", "value"),
            500'000'500'000);
  expectFailure(kShoal + "run sum.ppl --data huge.csv", 1, "limit of 1 GiB");
  write("deep.json", std::string(1'000'000, '['));
  expectFailure(kShoal + "run sum.ppl --data deep.json", 1, "not valid JSON");
}

TEST_F(Limits, RecursionDepth) {
  write("down.ppl",
        "data n: int;\n"
        "fn depth(k: int) -> real { return k == 0 ? 0.0 : 1 + sqrt(depth(k - 1)^2); }\n"
        "model { return depth(n + sample(Poisson(1e-9))); }");
  EXPECT_EQ(numberIn(output(kShoal + "run down.ppl --set n=1000000" + kOnce), "mean", "value"), 1'000'000);
  expectFailure(kShoal + "run down.ppl --set n=-1" + kOnce, 1,
                "down.ppl:2:59: error: the recursion is too deep");
}

TEST_F(Limits, Particles) {
  const std::string run = kShoal + "run mean.ppl --data y.json --method smc --threads 1 --particles ";
  EXPECT_PRED_FORMAT2(IsSubstring, "mu", output(run + "1e6"));
  expectFailure(run + "1073741824", 1, "memory");
  expectFailure(run + "1073741825", 2, "from 1 to 1073741824");
}

}  // namespace
}  // namespace shoal::test
