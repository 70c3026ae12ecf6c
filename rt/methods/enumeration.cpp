// The method `enumerate`: every run of the model that survives is one draw, with its exact weight.
#include <algorithm>
#include <cmath>

#include "rt/chains/parameters.h"
#include "rt/methods/odometer.h"
#include "rt/population/holdings.h"

namespace shoal::rt {
namespace {

// The first runs say little, since an early observation may cut most of the others short.
bool looksTooLarge(const Odometer& odometer, int64_t runs, int64_t mostRuns) {
  constexpr size_t kMostDraws = 500;
  constexpr int64_t kRunsBetweenForecasts = 2048;
  return odometer.depth() > kMostDraws ||
         (runs % kRunsBetweenForecasts == 0 && double(runs) > odometer.shareDone() * double(mostRuns));
}

}  // namespace

Outcome runEnumeration(Job& job) {
  const Schema& schema = job.schema;
  Run& run = *job.run(Variant::Form::Enumerated);
  ParameterValues parameters(job);
  const Program& program = run.program();
  std::vector<bool> isReference = schema.leaves(schema.result);
  isReference.resize(program.results);

  const auto holdings = std::make_shared<Holdings>();
  Draws draws{.leaves = std::vector<Leaf>(program.results), .owner = holdings};
  std::vector<Word> results(program.results);
  int64_t death = 0;
  int64_t runs = 0;
  const auto start = Workers::Clock::now();
  enumerate(program,
            {.run = &run,
             .key = run.key(Run::Stream::Sweeps, 0),
             .prints = job.settings.prints,
             .parameters = &parameters},
            program.model, nullptr, results.data(), [&](const Lane& particle) {
              death = std::max(death, particle.death);
              const bool alive = particle.logWeight != kDead;
              if (alive) {
                holdings->claim(2 * (results.size() + 1) * sizeof(Word));  // vectors grow by doubling
                draws.weights.push_back(particle.logWeight);
              }
              for (size_t i = 0; i < results.size(); ++i) {
                const Word word = std::exchange(results[i], {});
                if (alive) draws.leaves[i].values.push_back(word);
                if (alive && isReference[i]) holdings->hold({&word, 1});
                if (isReference[i]) release(word.object);
              }
              poll(&job.progress());
              const std::optional<int64_t>& most = job.settings.mostRuns;
              if (most && looksTooLarge(*static_cast<const Particle&>(particle).odometer, ++runs, *most))
                throw Interrupted();
            });
  if (draws.weights.empty()) raiseExtinction(death);

  draws.logEvidence = logSumExp(draws.weights);
  for (double& weight : draws.weights) weight = std::exp(weight - draws.logEvidence);
  Outcome outcome{.method = Method::Enumerate,
                  .particles = int64_t(draws.weights.size()),
                  .logEvidence = draws.logEvidence,
                  .seconds = std::chrono::duration<double>(Workers::Clock::now() - start).count()};
  outcome.sweeps.push_back(std::move(draws));
  return outcome;
}

}  // namespace shoal::rt
