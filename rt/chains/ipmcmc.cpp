// The method `ipmcmc`: interacting particle MCMC (Rainforth and others 2016). Each chain is a pool of sweeps,
// half of them conditional. A retained run may come from an unconditional sweep next, which renews all of it.
#include <array>
#include <cmath>

#include "rt/chains/retained_run.h"

namespace shoal::rt {
namespace {

constexpr int64_t kDefaultParticles = 100;
constexpr size_t kRetained = 2;
constexpr size_t kSweeps = 2 * kRetained;

// Sweep i runs under the parameters of retained run i % kRetained, and the first kRetained are conditional.
class Pool final : public Chain {
 public:
  Pool(Job& job, uint32_t particles, Workers* workers)
      : particles_(particles), workers_(workers ? *workers : alone_) {
    for (size_t i = 0; i < kSweeps; ++i) sweeps_.emplace_back(job, particles, false);
    for (size_t i = 0; i < kRetained; ++i) retained_.emplace_back(job);
  }

  bool start(Random& random, bool prints) override {
    while (started_ < kRetained && retained_[started_].start(random, sweeps_[0], prints && started_ == 0))
      ++started_;
    return started_ == kRetained;
  }
  int64_t deathSite() const override { return sweeps_[0].deathSite(); }
  int64_t particles() const override { return particles_; }

  void step(Random& random, const Iteration& iteration) override {
    if (iteration.index == 0)
      for (RetainedRun& run : retained_) run.findPlace(random, sweeps_[0]);
    const uint64_t key = random.bits();
    workers_.forEach(kSweeps, pace_, [&](size_t i) {
      RetainedRun& run = retained_[i % kRetained];
      logEvidences_[i] =
          sweeps_[i].run(subkey(key, i), run.parameters(), i < kRetained ? &run.path() : nullptr);
    });
    std::array<bool, kSweeps> taken{};
    std::fill_n(taken.begin(), kRetained, true);
    for (size_t i = 0; i < kRetained; ++i) {
      taken[i] = false;
      const size_t source = chooseSweep(random, i, taken);
      taken[source] = true;
      switched_.count(iteration, source == i ? 0 : 1);
      retained_[i].update(random, iteration,
                          logEvidences_[source] == kDead ? nullptr : &sweeps_[source].chosen());
    }
    shown_ = random.below(kRetained);
  }

  const Row& row() const override { return retained_[shown_].row(); }
  double logDensity() const override { return retained_[shown_].logDensity(); }
  double harshest() const override { return retained_[shown_].harshest(); }
  void describe(Draws& draws) const override {
    retained_[0].describe(draws);
    draws.rates.emplace_back("switch", switched_.value());
  }

 private:
  // In proportion to its evidence, among those that are free and share the run's parameters: by the greatest
  // log evidence plus Gumbel noise.
  size_t chooseSweep(Random& random, size_t run, const std::array<bool, kSweeps>& taken) const {
    size_t best = run;
    double greatest = kDead;
    for (size_t i = 0; i < kSweeps; ++i) {
      if (taken[i] || (retained_[run].hasParameters() && i % kRetained != run)) continue;
      const double score = logEvidences_[i] - std::log(-std::log(random.uniform()));
      if (score > greatest) best = i, greatest = score;
    }
    return best;
  }

  uint32_t particles_;
  Workers alone_{1};
  Workers& workers_;
  Workers::Pace pace_;
  std::deque<ConditionalSweep> sweeps_;
  std::deque<RetainedRun> retained_;
  std::array<double, kSweeps> logEvidences_{};
  size_t started_ = 0;
  size_t shown_ = 0;
  Rate switched_;
};

}  // namespace

Outcome runIpmcmc(Job& job) {
  const auto particles = uint32_t(job.settings.particles.value_or(kDefaultParticles));
  const bool sharesThreads = job.settings.chains < std::min<int64_t>(job.settings.threads, kSweeps);
  return runChains(job, sharesThreads, [&](int64_t, Workers* workers) {
    return std::make_unique<Pool>(job, particles, workers);
  });
}

}  // namespace shoal::rt
