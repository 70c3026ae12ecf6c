// The methods `smc` and `importance`: independent sweeps of a population, and their pooled evidence.
#include <algorithm>
#include <mutex>

#include "rt/chains/parameters.h"
#include "rt/methods/evidence.h"
#include "rt/mpi/spread.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr int64_t kDefaultParticles = 10'000;
constexpr int64_t kMostSweeps = 100'000'000;

// Calls the observers, and keeps the time that they take.
class Audience {
 public:
  void attend(SweepPlan& plan, int64_t sweep, const Observers& observers) {
    if (observers.step)
      plan.step = [this, sweep, &observers](const Step& step) {
        const std::lock_guard lock(mutex_);
        call([&] { observers.step(sweep, step); });
      };
    if (observers.track)
      plan.track = [this, sweep, &observers](size_t track, const Draws& draws) {
        call([&] { observers.track(sweep, track, draws); });
      };
  }

  Workers::Clock::duration spent() const { return Workers::Clock::duration(spent_); }

 private:
  template <class Call>
  void call(Call observe) {
    const auto start = Workers::Clock::now();
    observe();
    spent_ += (Workers::Clock::now() - start).count();
  }

  std::mutex mutex_;
  std::atomic<Workers::Clock::rep> spent_;
};

// What a sweep leaves besides its draws.
struct Fate {
  bool finished = false;
  int64_t deathSite = 0;
  double harshest = 0;
};

void checkRange(const char* option, int64_t value, int64_t most) {
  if (value < 1 || value > most)
    throw Error({}, format("{} must be from 1 to {}, not {}", option, most, value));
}

}  // namespace

Outcome runSweeps(Job& job) {
  const Settings& settings = job.settings;
  Run& run = *job.run(Variant::Form::Population);
  const Program& program = run.program();
  const int64_t particles = settings.particles.value_or(kDefaultParticles);
  checkRange("--particles", particles, kMostParticles);
  checkRange("--repeat", settings.repeat, kMostSweeps);
  if (settings.repeat * sizeof(Draws) > memoryLimit()) raiseOutOfMemory();
  Outcome outcome{.method = settings.method == Method::Importance ? Method::Importance : Method::Smc,
                  .particles = particles,
                  .sweeps = std::vector<Draws>(settings.repeat)};

  Workers workers(run.threads());
  const int64_t mine = shareOf(settings.ranks, settings.repeat);
  const bool sideBySide = mine >= workers.threads() && particles <= kSmallSweep;
  std::vector<std::unique_ptr<Population>> populations(workers.threads());
  Audience audience;
  ParameterValues parameters(job);
  Progress& progress = job.progress();
  if (settings.repeat > 1) progress.total = mine;
  std::vector<Fate> fates(settings.repeat);
  const auto sweep = [&](int64_t index, const Observers& observers) {
    poll(&progress);
    // A thread's population is dropped if its sweep throws.
    std::unique_ptr<Population> population = std::move(populations[Workers::currentThread()]);
    if (!population)
      population = std::make_unique<Population>(program, particles, sideBySide ? nullptr : &workers);
    SweepPlan plan{.origin = {.run = &run,
                              .key = run.key(Run::Stream::Sweeps, index),
                              .prints = settings.prints && index == 0,
                              .parameters = &parameters},
                   .resamples = outcome.method == Method::Smc,
                   .keepsGenealogy = program.results > 0 || !job.schema.tracks.empty(),
                   .watchesWeights = true,
                   .progress = &progress,
                   .repeat = index};
    audience.attend(plan, index, observers);
    population->sweep(plan, program.model, nullptr, program.results, [&](std::span<Object* const> results) {
      outcome.sweeps[index] = population->draws(results);
    });
    fates[index] = {true, population->deathSite(), population->harshest()};
    populations[Workers::currentThread()] = std::move(population);
    ++progress.done;
  };

  const auto start = Workers::Clock::now();
  spread(job, outcome.sweeps, [&](const Share& share, const Observers& observers) {
    const auto runOne = [&](size_t position) { sweep(share[position], observers); };
    try {
      if (sideBySide) {
        workers.forEachLong(share.count, runOne);
      } else {
        for (int64_t position = 0; position < share.count; ++position) runOne(position);
      }
    } catch (const Interrupted&) {
      // The finished sweeps stand.
    }
  });
  collect(settings.ranks, fates);
  const int64_t finished = std::ranges::count(fates, true, &Fate::finished);
  outcome.harshest = std::ranges::min(fates, {}, &Fate::harshest).harshest;
  outcome.partial = finished < settings.repeat;
  const auto observing = audience.spent() / (sideBySide ? workers.threads() : 1);
  outcome.seconds = std::chrono::duration<double>(Workers::Clock::now() - start - observing).count();

  std::erase_if(outcome.sweeps, [](const Draws& draws) { return draws.weights.empty(); });
  if (outcome.sweeps.empty() && outcome.partial) throw Interrupted();
  if (outcome.sweeps.empty()) raiseExtinction(fates.back().deathSite);
  PooledEvidence pooled;
  for (const Draws& draws : outcome.sweeps) pooled.add(draws.logEvidence);
  for (auto dead = int64_t(outcome.sweeps.size()); dead < finished; ++dead) pooled.add(kDead);
  pooled.report(outcome);
  return outcome;
}

}  // namespace shoal::rt
