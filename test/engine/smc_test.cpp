// SMC and importance sampling on a Gaussian random walk, whose answer the Kalman filter gives.
#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

using Smc = LeakChecked;

constexpr std::array kSeen{0.3, 2.1, 1.2, -1.0, 0.4, 2.9};
constexpr double kHostWeight = -0.25;

void walk(Lane* host, Word* results) {
  Handle x = splat(host, real(0));
  const Handle present = splat(host, integer(1));
  for (const double seen : kSeen) {
    shoal_checkpoint(host, line(3));
    x = launch(host, "NS>N", kObserves, {reference(x), real(seen)}, [](Slot slot) {
      slot[2].real = slot[0].real + normal(slot.lane);
      slot.lane->logWeight -=
          std::pow(slot.scalar(1).real - slot[2].real, 2) / 2 + std::log(2 * std::numbers::pi) / 2;
    });
    host->logWeight += kHostWeight;
    shoal_track(host, 0, std::array{present.get(), x.get()}.data(), 2);
  }
  results[0] = give(x);
}

struct Exact {
  std::vector<double> means;
  double logEvidence = 0;

  Exact() {
    double mean = 0, variance = 0;
    for (const double seen : kSeen) {
      const double total = ++variance + 1;
      logEvidence +=
          kHostWeight - (std::pow(seen - mean, 2) / total + std::log(2 * std::numbers::pi * total)) / 2;
      means.push_back(mean += variance / total * (seen - mean));
      variance /= total;
    }
  }
};

TEST_F(Smc, TheEvidenceIsUnbiasedWithFewParticles) {
  for (const auto& [method, particles] : {std::pair{Method::Smc, 5}, {Method::Importance, 40}}) {
    const Outcome outcome =
        HandModel(1, walk).run({.method = method, .particles = particles, .repeat = 20'000, .seed = 1});
    EXPECT_LT(*outcome.logEvidenceError, 0.02);
    EXPECT_NEAR(*outcome.logEvidence, Exact().logEvidence, 4 * *outcome.logEvidenceError);
    EXPECT_EQ(std::ranges::any_of(outcome.sweeps, &Draws::resamplings), method == Method::Smc);
  }
}

TEST_F(Smc, ObserversSeeTheFilterAndStepsThatAddUpToTheEvidence) {
  constexpr int kParticles = 50'000;
  std::vector<double> means;
  double total = 0;
  const Outcome outcome = HandModel(1, walk).run(
      {.particles = kParticles},
      {[&](int64_t, const Step& step) {
         total += step.logLikelihood;
         EXPECT_EQ(step.resampled, step.where && step.ess < kParticles * 0.5);
       },
       [&](int64_t, size_t, const Draws& draws) { means.push_back(meanOf(draws, 1)); }});
  EXPECT_NEAR(total, *outcome.logEvidence, 1e-12);
  ASSERT_EQ(means.size(), kSeen.size());
  for (size_t t = 0; t < means.size(); ++t)
    EXPECT_NEAR(means[t], Exact().means[t], 4 / std::sqrt(kParticles / 10));
}

TEST_F(Smc, ThreadsAndObserversChangeNoBit) {
  for (const auto& [particles, repeat] : {std::pair{20'001, 1}, {1500, 1}, {100, 7}}) {
    Settings settings{.particles = particles, .repeat = repeat, .seed = 5};
    const Outcome one = HandModel(1, walk).run(settings);
    settings.threads = 3;
    const Outcome three = HandModel(1, walk).run(settings, {[](int64_t, const Step&) {}, [](auto&&...) {}});
    EXPECT_EQ(one.logEvidence, three.logEvidence);
    for (int sweep = 0; sweep < repeat; ++sweep) {
      EXPECT_EQ(one.sweeps[sweep].weights, three.sweeps[sweep].weights);
      EXPECT_EQ(one.sweeps[sweep].splits, three.sweeps[sweep].splits);
      EXPECT_EQ(expanded(one.sweeps[sweep].leaves[0]), expanded(three.sweeps[sweep].leaves[0]));
    }
    ++settings.seed;
    EXPECT_NE(one.logEvidence, HandModel(1, walk).run(settings).logEvidence);
  }
}

TEST_F(Smc, DeadSweepsCountAsZeroEvidence) {
  HandModel model(0, [](Lane* host, Word*) {
    launch(host, ">", kObserves, {}, [](Slot slot) {
      if (uniform(slot.lane) > 0.1) kill(slot.lane, line(1));
    });
  });
  const Outcome outcome = model.run({.particles = 2, .repeat = 10'000, .threads = 2});
  EXPECT_LT(outcome.sweeps.size(), 2200U);
  EXPECT_NEAR(*outcome.logEvidenceError, 3 / std::sqrt(20'000), 0.002);
  EXPECT_NEAR(*outcome.logEvidence, std::log(0.1), 4 * *outcome.logEvidenceError);
}

TEST_F(Smc, AnyAndPrintingAskOnlyTheLiving) {
  HandModel model(0, [](Lane* host, Word*) {
    const Handle early = launch(host, ">N", Kernel::kWeighs, {}, [](Slot slot) {
      slot[0].integer = slot.lane->slot < 400;
      if (slot[0].integer) kill(slot.lane, line(1));
    });
    const Handle last = launch(host, ">N", Kernel::kPrints, {}, [](Slot slot) {
      slot[0].integer = slot.lane->slot == 999;
      if (slot.lane->printing == slot.lane->slot)
        shoal_print(slot.lane, Handle(shoal_int_text(slot.lane, slot.lane->slot)).get());
    });
    if (host->printing == host->slot) shoal_print(host, Handle(makeString("host")).get());
    EXPECT_FALSE(shoal_any(host, columnOf(early)));
    EXPECT_TRUE(shoal_any(host, columnOf(last)));
  });
  testing::internal::CaptureStderr();
  model.run({.particles = 1000, .repeat = 2});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "400\nhost\n");
}

}  // namespace
}  // namespace shoal::rt::test
