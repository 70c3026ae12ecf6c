// The methods `pimh` and `pmmh` (Andrieu, Doucet and Holenstein 2010). Each step runs a sweep, and accepts
// one of its particles by the ratio of the evidences. `pmmh` first moves the parameters, which the sweep is
// given.
#include <algorithm>
#include <cmath>

#include "rt/chains/walk.h"
#include "rt/methods/evidence.h"
#include "rt/mpi/spread.h"

namespace shoal::rt {
namespace {

constexpr int64_t kDefaultParticles = 100;
// The choice of particles for `pmmh` (Doucet, Pitt, Deligiannidis and Kohn 2015).
constexpr double kBestVariance = 1.2 * 1.2;
constexpr int64_t kFewestChosen = 8;
constexpr int64_t kMostChosen = 20'000;
constexpr int kPilotSweeps = 30;
constexpr int kPilotRounds = 4;
constexpr double kMostChange = 6;

class MarginalChain : public Chain {
 public:
  MarginalChain(Job& job, Workers* workers, PooledEvidence& pooled)
      : job_(job),
        run_(*job.run(Variant::Form::Population)),
        workers_(workers),
        pooled_(pooled),
        chooses_(job.settings.method == Method::Pmmh && !job.settings.particles),
        walk_(job, Proposal::Target::Marginal),
        row_(job.schema, run_.program()) {
    resize(job.settings.particles.value_or(kDefaultParticles));
  }

  bool start(Random& random, bool prints) override {
    return walk_.start(random) && sweep(random, walk_.current(), prints, [](double) { return true; });
  }

  void step(Random& random, const Iteration& iteration) override {
    const bool surveys = iteration.index == 0 && walk_.moves();
    if (surveys) survey(random);
    // Twice, since the parameters of the first time may still be far from the posterior's.
    if (chooses_ && (iteration.index == 0 || iteration.index == iteration.warmup / 2)) {
      chooseParticles(random);
      if (surveys && particles() > 4 * kDefaultParticles) survey(random);  // noise has blurred the first
    }
    if (!walk_.moves()) return stepAlone(random, iteration);
    const auto decide = [&](double evidence) {
      return walk_.decide(random, iteration, evidence - logEvidence_);
    };
    for (int64_t steps = walk_.stepsIn(iteration); steps > 0; --steps)
      if (!walk_.propose(random) || !sweep(random, walk_.proposed(), false, decide)) decide(kDead);
  }

  int64_t deathSite() const override { return population_->deathSite(); }
  int64_t particles() const override { return population_->particles(); }
  const Row& row() const override { return row_; }
  double logDensity() const override { return logEvidence_ + walk_.current().logPrior(); }
  double harshest() const override { return harshest_; }
  void describe(Draws& draws) const override {
    draws.rates.emplace_back("acceptance", walk_.moves() ? walk_.acceptance() : accepted_.value());
  }

 private:
  void resize(int64_t particles) {
    population_.reset();
    population_.emplace(run_.program(), particles, workers_);
  }

  // Returns whether a particle survived. If so, one becomes the chain's draw if `accepts` the log evidence.
  template <class Accepts>
  bool sweep(Random& random, ParameterValues& parameters, bool prints, const Accepts& accepts) {
    const SweepPlan plan{
        .origin = {.run = &run_, .key = random.bits(), .prints = prints, .parameters = &parameters},
        .watchesWeights = true,
        .progress = &job_.progress()};
    const auto conclude = [&](std::span<Object* const> results) {
      if (!accepts(population_->logEvidence())) return;
      logEvidence_ = population_->logEvidence();
      harshest_ = population_->harshest();
      row_.take(results, pickParticle(*population_, random.uniform()));
    };
    return population_->sweep(plan, run_.program().model, nullptr, run_.program().results,
                              std::cref(conclude));
  }

  void survey(Random& random) {
    const auto likelihood = [&] {
      double estimate = kDead;
      try {
        sweep(random, walk_.proposed(), false, [&](double evidence) {
          estimate = evidence;
          return false;
        });
      } catch (const Error&) {
        resize(particles());
        throw;
      }
      return estimate;
    };
    walk_.survey(random, ParameterWalk::Aim::Shape, likelihood, [&] { return refresh(random); });
  }

  // Takes a new estimate and a new draw under the present parameters, if a sweep survives.
  bool refresh(Random& random) {
    for (int tries = 0; tries < kMostRefreshes; ++tries)
      if (sweep(random, walk_.current(), false, [](double) { return true; })) return true;
    return false;
  }

  void stepAlone(Random& random, const Iteration& iteration) {
    double proposed = kDead;
    bool accepted = false;
    sweep(random, walk_.current(), false, [&](double evidence) {
      proposed = evidence;
      return accepted = random.accepts(iteration.power * (evidence - logEvidence_));
    });
    pooled_.add(proposed);
    accepted_.count(iteration, accepted ? 1 : 0);
  }

  // Of the log evidence. Sweeps that die add to it as much as they add to the evidence's relative variance.
  double pilotVariance(Random& random) {
    double survivors = 0;
    double mean = 0;
    double squares = 0;
    for (int pilot = 0; pilot < kPilotSweeps; ++pilot) {
      sweep(random, walk_.current(), false, [&](double evidence) {
        const double deviation = evidence - mean;
        mean += deviation / ++survivors;
        squares += deviation * (evidence - mean);
        return false;
      });
    }
    return survivors < 2 ? INFINITY : squares / (survivors - 1) + 4 * (kPilotSweeps / survivors - 1);
  }

  // The variance is about inversely proportional to the number of particles.
  void chooseParticles(Random& random) {
    constexpr double kExact = 1e-16;
    for (int round = 0; round < kPilotRounds; ++round) {
      const double variance = pilotVariance(random);
      const int64_t before = particles();
      if (variance < kExact && walk_.moves()) return resize(1);
      const double factor = std::clamp(variance / kBestVariance, 1 / kMostChange, kMostChange);
      resize(std::clamp(int64_t(std::ceil(double(before) * factor)), kFewestChosen, kMostChosen));
      if ((factor > 0.5 && factor < 2) || particles() == before) break;
    }
    // The old estimate may have been a lucky one among fewer particles.
    refresh(random);
  }

  Job& job_;
  Run& run_;
  Workers* workers_;
  PooledEvidence& pooled_;
  bool chooses_;
  ParameterWalk walk_;
  std::optional<Population> population_;
  Row row_;
  double logEvidence_ = kDead;
  double harshest_ = 0;
  Rate accepted_;
};

}  // namespace

Outcome runMarginal(Job& job) {
  std::vector<PooledEvidence> pools(chainsOf(job.settings));
  const bool shares = sweepsShareThreads(job.settings, job.settings.particles.value_or(kDefaultParticles));
  Outcome outcome = runChains(job, shares, [&](int64_t index, Workers* workers) {
    return std::make_unique<MarginalChain>(job, workers, pools[index]);
  });
  collect(job.settings.ranks, pools);
  PooledEvidence all;
  for (const PooledEvidence& pool : pools) all.add(pool);
  if (job.settings.method == Method::Pimh) all.report(outcome);
  return outcome;
}

}  // namespace shoal::rt
