#include "rt/debug/probe.h"

#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <unordered_map>

#include "rt/chains/parameters.h"
#include "rt/heap/errors.h"

namespace shoal::rt {

void WeightSum::add(double logWeight) {
  if (logWeight == kDead) return;
  if (logWeight > greatest_) {
    const double scale = std::exp(greatest_ - logWeight);
    sum_ *= scale;
    squares_ *= scale * scale;
    greatest_ = logWeight;
  }
  const double weight = std::exp(logWeight - greatest_);
  sum_ += weight;
  squares_ += weight * weight;
}

double WeightSum::log() const { return greatest_ + std::log(sum_); }

class Sightings {
 public:
  // Null past the limit.
  Sighting* of(int64_t site, const Datum& datum, int64_t size) {
    constexpr size_t kMost = size_t{1} << 21;
    // Mostly a whole block of particles observes one datum.
    if (!all.empty() && all[latest_].site == site && all[latest_].datum == datum) return &all[latest_];
    auto found = places_.find({site, datum});
    if (found == places_.end()) {
      if (all.size() == kMost) return nullptr;
      found = places_.emplace(Key{site, datum}, all.size()).first;
      all.push_back({site, datum, size});
    }
    return &all[latest_ = found->second];
  }

  std::vector<Sighting> all;

 private:
  using Key = std::pair<int64_t, Datum>;
  struct Hash {
    size_t operator()(const Key& key) const {
      const auto& [global, steps] = key.second;
      return boost::hash_value(std::tie(key.first, global, steps[0].index, steps[0].leaf, steps[1].index));
    }
  };

  std::unordered_map<Key, size_t, Hash> places_;
  size_t latest_ = 0;
};

namespace {

// Calls `work` once the constants of the settings' main variant are known, and gives the inputs.
std::vector<Word> withJob(Model& model, const std::vector<Word>& inputs, Settings& settings,
                          const std::function<void(Job&)>& work) {
  settings.threads = 1;
  settings.prints = false;
  settings.ranks = nullptr;
  const Observers none;
  const Variant variant = variantsFor(model.schema(), settings).front();
  Job job(model, settings, none, {variant});
  try {
    runOnLargeStack(1, [&] {
      job.supply(inputs);
      work(job);
    });
  } catch (...) {
    rethrowAt(nullptr);
  }
  const Word* globals = job.run(variant.form)->program().globals;
  return {globals, globals + inputs.size()};
}

}  // namespace

Probed probe(Model& model, const std::vector<Word>& inputs, Settings settings) {
  settings.passes.probes = true;
  Sightings sightings;
  Probed probed;
  probed.globals = withJob(model, inputs, settings, [&](Job& job) {
    Run& run = *job.run(Variant::Form::Population);
    run.sightings = &sightings;
    ParameterValues parameters(job);
    const SweepPlan plan{.origin = {.run = &run,
                                    .key = run.key(Run::Stream::Sweeps, settings.repeat - 1),
                                    .prints = false,
                                    .parameters = &parameters},
                         .resamples = settings.method == Method::Smc};
    const Program& program = run.program();
    Population population(program, settings.particles.value());
    probed.survived = population.sweep(plan, program.model, nullptr, program.results, [](auto) {});
    probed.deathSite = population.deathSite();
  });
  probed.sightings = std::move(sightings.all);
  return probed;
}

std::vector<Word> withDefaults(Model& model, const std::vector<Word>& inputs, Settings settings) {
  return withJob(model, inputs, settings, [](Job&) {});
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void shoal_probe(Lane* lane, int64_t global, int64_t index, int64_t leaf, int64_t innerIndex,
                            int64_t innerLeaf, int64_t site, int64_t size, double logDensity) {
  Sightings* sightings = particleOf(lane).run->sightings;
  if (!sightings || lane->outer || lane->logWeight == kDead) return;
  Sighting* sighting = sightings->of(site, {global, {{index, leaf}, {innerIndex, innerLeaf}}}, size);
  if (!sighting) return;
  ++sighting->visits;
  sighting->before.add(lane->logWeight);
  sighting->after.add(lane->logWeight + logDensity);
}

}  // namespace shoal::rt
