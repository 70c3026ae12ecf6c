// The methods `pg` and `pgas`: particle Gibbs, without and with ancestor sampling.
#include <algorithm>

#include "rt/chains/retained_run.h"

namespace shoal::rt {
namespace {

constexpr int64_t kDefaultParticles = 100;
constexpr int64_t kDefaultParticlesWithAncestors = 30;

class GibbsChain final : public Chain {
 public:
  GibbsChain(Job& job, uint32_t particles, bool samplesAncestors, std::atomic<bool>& markov)
      : particles_(particles), markov_(markov), sweep_(job, particles, samplesAncestors), retained_(job) {}

  bool start(Random& random, bool prints) override { return retained_.start(random, sweep_, prints); }
  int64_t deathSite() const override { return sweep_.deathSite(); }
  int64_t particles() const override { return particles_; }

  void step(Random& random, const Iteration& iteration) override {
    if (iteration.index == 0) retained_.findPlace(random, sweep_);
    if (iteration.index == 0 || iteration.warmsUp()) sweep_.spaceJoins();
    const double logEvidence = sweep_.run(random.bits(), retained_.parameters(), &retained_.path());
    retained_.update(random, iteration, logEvidence == kDead ? nullptr : &sweep_.chosen());
  }

  const Row& row() const override { return retained_.row(); }
  double logDensity() const override { return retained_.logDensity(); }
  double harshest() const override { return retained_.harshest(); }
  void describe(Draws& draws) const override {
    retained_.describe(draws);
    if (sweep_.foundMarkov()) markov_ = true;
  }

 private:
  uint32_t particles_;
  std::atomic<bool>& markov_;
  ConditionalSweep sweep_;
  RetainedRun retained_;
};

}  // namespace

Outcome runParticleGibbs(Job& job) {
  const bool samplesAncestors = job.settings.method == Method::Pgas;
  const auto particles = uint32_t(
      job.settings.particles.value_or(samplesAncestors ? kDefaultParticlesWithAncestors : kDefaultParticles));
  std::atomic<bool> markov;
  Outcome outcome = runChains(job, false, [&](int64_t, Workers*) {
    return std::make_unique<GibbsChain>(job, particles, samplesAncestors, markov);
  });
  outcome.replaysAncestors = samplesAncestors && !markov;
  const auto hasPath = [](const Draws& draws) {
    return !draws.rates.empty() && draws.rates[0].first == "update";
  };
  if (particles == 1 && std::ranges::any_of(outcome.sweeps, hasPath)) {
    outcome.warnings.push_back(
        {{}, "a sweep of one particle can only repeat the retained run", "use --particles 2 or more"});
  }
  return outcome;
}

}  // namespace shoal::rt
