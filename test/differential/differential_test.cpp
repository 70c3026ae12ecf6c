// Runs random programs in ways that must agree. SHOAL_PROGRAMS=FIRST:COUNT chooses others than the usual few.
#include <cmath>
#include <cstdlib>
#include <optional>
#include <set>

#include "support/format.h"
#include "test/cli/shell.h"
#include "test/differential/generator.h"
#include "test/differential/seeds.h"
#include "test/differential/series.h"

namespace shoal::test {
namespace {

constexpr const char* kPlainEnumeration = "--method enumerate --no-pass lazy --output exact.jsonl";

class RandomProgram : public Shell, public testing::WithParamInterface<int> {
 protected:
  void use(const std::string& program) { write("random.ppl", program_ = program); }
  void generate(Draws draws) { use(randomProgram(GetParam(), draws)); }

  // Nothing if every particle died, which is the one error that these programs may have.
  std::optional<std::string> run(const std::string& options) {
    const Finished finished = sh("SHOAL_VERIFY=1 shoal run random.ppl --seed 1 --json " + options);
    if (finished.status == 0) return finished.out;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "weight zero", finished.err) << options;
    return std::nullopt;
  }

  std::set<long> statesIn(const std::string& file) const {
    const std::string text = read(file);
    const std::string key = "\"state\":";
    std::set<long> states;
    for (size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1))
      states.insert(std::strtol(&text[at + key.size()], nullptr, 10));
    return states;
  }

  void expectSameEnumeration(const std::optional<std::string>& exact) {
    const std::optional<std::string> lazy = run("--method enumerate");
    ASSERT_EQ(lazy.has_value(), exact.has_value());
    if (!exact || !lazy) return;
    EXPECT_NEAR(numberIn(*lazy, "log_evidence"), numberIn(*exact, "log_evidence"), 1e-9);
    EXPECT_NEAR(numberIn(*lazy, "mean", "state"), numberIn(*exact, "mean", "state"), 1e-7);
  }

  void expectSmcNear(const std::optional<std::string>& exact) {
    constexpr int kParticles = 1000;
    constexpr int kSweeps = 24;
    const std::optional<std::string> smc =
        run(format("--method smc --particles {} --repeat {} --output smc.jsonl", kParticles, kSweeps));
    ASSERT_TRUE(exact || !smc);
    if (!exact) return;
    ASSERT_TRUE(smc || numberIn(*exact, "log_evidence") < -std::log(kParticles));
    if (!smc) return;

    const std::set<long> possible = statesIn("exact.jsonl");
    const std::set<long> found = statesIn("smc.jsonl");
    ASSERT_FALSE(found.empty());
    for (const long state : found) ASSERT_TRUE(possible.contains(state)) << state;
    // Six standard errors, and the share of runs that so many particles can miss.
    const double unseen = 30.0 / (kParticles * kSweeps);
    EXPECT_NEAR(numberIn(*smc, "log_evidence"), numberIn(*exact, "log_evidence"),
                6 * numberIn(*smc, "log_evidence_se") + unseen);
    EXPECT_NEAR(numberIn(*smc, "mean", "low"), numberIn(*exact, "mean", "low"),
                6 * numberIn(*exact, "sd", "low") / std::sqrt(numberIn(*smc, "ess", "low")) + unseen);
  }

  // A chain that has not mixed says nothing about the mean, but its states must still be possible.
  void expectGibbsNear(const std::string& exact, const char* method) {
    if (numberIn(exact, "log_evidence") < -20) return;  // no start might survive
    const std::optional<std::string> chain =
        run(format("--method {} --particles 3 --chains 1 --samples 6000 --output chain.jsonl", method));
    if (!chain) return;
    const std::set<long> possible = statesIn("exact.jsonl");
    for (const long state : statesIn("chain.jsonl")) ASSERT_TRUE(possible.contains(state)) << state;
    const double ess = numberIn(*chain, "ess", "low");
    if (ess < 100 || numberIn(*chain, "sd", "low") == 0) return;
    EXPECT_NEAR(numberIn(*chain, "mean", "low"), numberIn(exact, "mean", "low"),
                6 * numberIn(exact, "sd", "low") / std::sqrt(ess))
        << method;
  }

  void TearDown() override {
    if (HasFailure()) ADD_FAILURE() << program_;
  }

 private:
  std::string program_;
};

TEST_P(RandomProgram, WidthAndThreadsChangeNothing) {
  generate(Draws::Any);
  const std::string smc = "--method smc --particles 3001 ";
  const std::optional<std::string> plain = run(smc + "--threads 1");
  const std::optional<std::string> threaded = run(smc + "--threads 3");
  const std::optional<std::string> scalar = run(smc + "--threads 1 --no-pass vectorize");
  ASSERT_EQ(plain.has_value(), threaded.has_value());
  ASSERT_EQ(plain.has_value(), scalar.has_value());
  if (!plain) return;
  EXPECT_EQ(resultIn(*plain), resultIn(*threaded));
  // Vector and scalar logarithms may differ in their last bits.
  EXPECT_NEAR(numberIn(*plain, "log_evidence"), numberIn(*scalar, "log_evidence"), 1e-8);
  EXPECT_NEAR(numberIn(*plain, "mean", "state"), numberIn(*scalar, "mean", "state"), 1e-6);
}

// Enumeration runs one particle, so it has no kernels, columns, checkpoints or continuations.
TEST_P(RandomProgram, SmcAgreesWithEnumeration) {
  generate(Draws::Enumerable);
  const std::optional<std::string> exact = run(kPlainEnumeration);
  expectSameEnumeration(exact);
  expectSmcNear(exact);
}

TEST_P(RandomProgram, LazinessKeepsTheMeasureAndTheErrors) {
  use(randomSeries(GetParam(), true));
  const Finished plain = sh(format("shoal run random.ppl --json {}", kPlainEnumeration));
  use(randomSeries(GetParam(), false));
  if (plain.status == 0) {
    expectSameEnumeration(plain.out);
    expectSmcNear(plain.out);
    return;
  }
  // Where a program has several faults, which is met first may change.
  ASSERT_PRED_FORMAT2(testing::IsSubstring, "error: ", plain.err);
  const Finished lazy = sh("SHOAL_VERIFY=1 shoal run random.ppl --method enumerate");
  EXPECT_EQ(lazy.status, 1) << plain.err;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "random.ppl:", lazy.err);
}

TEST_P(RandomProgram, ParticleGibbsAgreesWithEnumeration) {
  use(GetParam() % 2 == 0 ? randomProgram(GetParam(), Draws::Enumerable) : randomSeries(GetParam(), false));
  const Finished exact = sh(format("shoal run random.ppl --json {}", kPlainEnumeration));
  if (exact.status == 0) expectGibbsNear(exact.out, GetParam() % 3 == 0 ? "pg" : "pgas");
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProgram, seeds(12), testing::PrintToStringParamName());

}  // namespace
}  // namespace shoal::test
