#include "rt/chains/driver.h"

#include <algorithm>
#include <cmath>

#include "rt/chains/recorder.h"
#include "rt/mpi/spread.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using Clock = Workers::Clock;

constexpr int64_t kMostDraws = 1'000'000'000;
constexpr int64_t kMostChains = 100'000;
// A start is tried until this many particles have died, or for this long.
constexpr int64_t kMostDeaths = 10'000'000;
constexpr auto kLongestStart = std::chrono::seconds(5);
constexpr int64_t kFewestStarts = 20;
constexpr double kFirstPower = 0.001;

// It rises geometrically, and reaches 1 with a quarter of warm-up left.
double powerAt(int64_t index, int64_t warmup) {
  const double cooling = 0.75 * double(warmup);
  return double(index) < cooling ? std::pow(kFirstPower, 1 - double(index) / cooling) : 1;
}

// What a chain leaves besides its draws.
struct Fate {
  int64_t particles = 0;
  double harshest = 0;
};

class Driver {
 public:
  Driver(Job& job, const ChainMaker& make)
      : settings_(job.settings), progress_(job.progress()), make_(make) {}

  Draws run(int64_t index, Workers* workers, Fate& fate) {
    Recorder recorder;
    const std::unique_ptr<Chain> chain = make_(index, workers);
    Random random(subkey(subkey(settings_.seed, uint64_t(Run::Stream::Sweeps)), index));
    try {
      if (start(*chain, random, settings_.prints && index == 0)) iterate(*chain, random, recorder);
    } catch (const Interrupted&) {
      // The draws so far stand.
    } catch (...) {
      failed_ = true;
      throw;
    }
    Draws draws = recorder.finish();
    chain->describe(draws);
    fate = {chain->particles(), chain->harshest()};
    return draws;
  }

 private:
  bool stops() const {
    return progress_.stop.load(std::memory_order_relaxed) || failed_.load(std::memory_order_relaxed);
  }

  bool start(Chain& chain, Random& random, bool prints) const {
    const auto deadline = Clock::now() + kLongestStart;
    int64_t death = 0;
    for (int64_t tries = 1; !stops(); ++tries) {
      if (chain.start(random, prints && tries == 1)) return true;
      death = std::max(death, chain.deathSite());
      if (tries >= kFewestStarts && (tries * chain.particles() >= kMostDeaths || Clock::now() > deadline))
        raiseExtinction(death);
    }
    return false;
  }

  void iterate(Chain& chain, Random& random, Recorder& recorder) const {
    const int64_t warmup = warmupOf(settings_);
    const int64_t total = warmup + settings_.samples * settings_.thin;
    const int64_t batch = total / 1000 + 1;  // so that fast chains seldom write to the shared count
    for (int64_t index = 0, untold = 0; index < total && !stops(); ++index) {
      chain.step(random, {index, warmup, settings_.anneals ? powerAt(index, warmup) : 1});
      if (index >= warmup && (index - warmup + 1) % settings_.thin == 0)
        recorder.add(chain.row(), chain.logDensity());
      if (++untold == batch) progress_.done += std::exchange(untold, 0);
    }
  }

  const Settings& settings_;
  Progress& progress_;
  const ChainMaker& make_;
  std::atomic<bool> failed_;
};

}  // namespace

int64_t warmupOf(const Settings& settings) {
  return settings.warmup.value_or(settings.samples * settings.thin / 4);
}

int64_t chainsOf(const Settings& settings) {
  const int64_t chains = settings.chains * settings.repeat;
  if (chains < 1 || chains > kMostChains)
    throw Error({}, format("there must be from 1 to {} chains, not {}", kMostChains, chains));
  if (settings.samples < 1 || settings.samples > kMostDraws / chains)
    throw Error({}, format("all the chains together can keep from 1 to {} draws", kMostDraws));
  if (size_t(settings.samples * chains) * 3 * sizeof(double) > memoryLimit()) raiseOutOfMemory();
  return chains;
}

bool sweepsShareThreads(const Settings& settings, int64_t particles) {
  constexpr int64_t kWorthSharing = 8192;
  return particles > kSmallSweep ||
         (particles >= kWorthSharing && shareOf(settings.ranks, chainsOf(settings)) < settings.threads);
}

Outcome runChains(Job& job, bool sharesThreads, const ChainMaker& make) {
  const Settings& settings = job.settings;
  const int64_t chains = chainsOf(settings);
  Outcome outcome{.method = settings.method,
                  .sweeps = std::vector<Draws>(chains),
                  .chains = true,
                  .warmup = warmupOf(settings)};
  job.progress().total =
      shareOf(settings.ranks, chains) * (outcome.warmup + settings.samples * settings.thin);

  Workers workers(job.threads());
  Driver driver(job, make);
  std::vector<Fate> fates(chains);
  const auto start = Clock::now();
  spread(job, outcome.sweeps, [&](const Share& share, const Observers& /*observers*/) {
    const auto run = [&](size_t position) {
      const int64_t index = share[position];
      outcome.sweeps[index] = driver.run(index, sharesThreads ? &workers : nullptr, fates[index]);
    };
    if (sharesThreads) {
      for (int64_t position = 0; position < share.count; ++position) run(position);
    } else {
      workers.forEachLong(share.count, run);
    }
  });
  collect(settings.ranks, fates);
  outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  outcome.particles = std::ranges::max(fates, {}, &Fate::particles).particles;
  outcome.harshest = fates.front().harshest;

  outcome.partial = std::ranges::any_of(
      outcome.sweeps, [&](const Draws& draws) { return int64_t(draws.weights.size()) < settings.samples; });
  std::erase_if(outcome.sweeps, [](const Draws& draws) { return draws.weights.empty(); });
  if (outcome.sweeps.empty()) throw Interrupted();
  return outcome;
}

}  // namespace shoal::rt
