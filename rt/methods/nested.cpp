// Nested `infer`: exact and SMC queries made by one particle, or by host code, on the thread that runs it.
#include <algorithm>
#include <bit>
#include <cmath>

#include "rt/heap/errors.h"
#include "rt/methods/odometer.h"
#include "rt/methods/query_size.h"
#include "rt/methods/run.h"
#include "rt/population/shapes.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr size_t kMostIdlePopulations = 8;
constexpr int64_t kFewRuns = 64;
constexpr int64_t kDeepestNesting = 10'000;

Origin originUnder(Lane* lane, uint64_t key) {
  return {particleOf(lane).run, key, lane, lane->printing == lane->slot};
}

uint64_t drawKey(Lane* lane) { return mix(lane->random += kDrawStride); }

Answer solveExactly(Lane* lane, const Question& question, uint64_t key) {
  AnswerCollector collector(*question.query);
  Word result{};
  int64_t runs = 0;
  enumerate(particleOf(lane).run->program(), originUnder(lane, key), question.query->body, question.captures,
            &result, [&](const Lane& particle) {
              const Handle value(std::exchange(result, {}).object);
              if (particle.logWeight != kDead) collector.add(value.array(), particle.logWeight);
              ++runs;
            });
  Answer answer = collector.finish();
  answer.cheap = runs <= kFewRuns;
  return answer;
}

std::unique_ptr<Population> takePopulation(Run& run, uint32_t particles) {
  auto& idle = run.nesting().idlePopulations;
  const auto found = std::ranges::find(idle, particles, &Population::particles);
  if (found == idle.end()) return std::make_unique<Population>(run.program(), particles);
  std::unique_ptr<Population> population = std::move(*found);
  idle.erase(found);
  return population;
}

// Adds one sweep to an answer that pools `sweeps` of them. `gauge` may be null.
void addSweep(Lane* lane, const Question& question, uint32_t particles, Origin origin, int sweeps,
              AnswerCollector& collector, QueryGauge* gauge) {
  Run& run = *particleOf(lane).run;
  std::unique_ptr<Population> population = takePopulation(run, particles);
  const auto collect = [&](std::span<Object* const> results) {
    Object* result = results[0];
    const double logEvidence = population->logEvidence() - std::log(sweeps);
    if (gauge) gauge->addSweep(population->draws({}));
    for (uint32_t slot = 0; slot < population->distinctParticles(); ++slot) {
      const double logShare = population->logShare(slot);
      if (logShare == kDead) continue;
      const Handle value = result->kind == ObjectKind::Column ? Handle::share(wordAt(result, slot).object)
                                                              : Handle(arrayAt(asArray(result), slot));
      collector.add(value.array(), logEvidence + logShare);
      if (gauge) gauge->addValue(slot, value.array());
    }
  };
  const bool survived = population->sweep({.origin = origin, .keepsGenealogy = gauge != nullptr},
                                          question.query->body, question.captures, 1, std::cref(collect));
  if (gauge && !survived) gauge->addDeadSweep();
  auto& idle = run.nesting().idlePopulations;
  if (idle.size() == kMostIdlePopulations) idle.erase(idle.begin());
  idle.push_back(std::move(population));
}

Answer solveBySmc(Lane* lane, const Question& question, uint64_t key) {
  AnswerCollector collector(*question.query);
  addSweep(lane, question, question.particles, originUnder(lane, key), 1, collector, nullptr);
  return collector.finish();
}

Answer solveBySizedSmc(Lane* lane, const Question& question, uint64_t key) {
  constexpr int kSweeps = 8;
  constexpr uint32_t kFewest = 64;
  constexpr uint32_t kMost = 1 << 18;
  // An impossible query is a fair one, and each particle may ask its own.
  const uint32_t mostIfDead = question.query->flags & kUniformInputs ? kMost : kMost / 64;
  Run& run = *particleOf(lane).run;
  Origin origin = originUnder(lane, key);
  for (uint32_t particles = kFewest;;) {
    AnswerCollector collector(*question.query);
    QueryGauge gauge;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      origin.key = subkey(subkey(key, particles), sweep);
      addSweep(lane, question, particles, origin, kSweeps, collector, &gauge);
      origin.prints = false;
    }
    const double shortfall = gauge.shortfall(run.targetEss);
    const bool settled =
        shortfall <= 1 || (gauge.allDead() && (particles >= mostIfDead || lane->logWeight == kDead));
    if (!settled && particles == kMost) {
      const int64_t site = question.query->site;
      for (int64_t known = run.unsettledQuery;
           known < site && !run.unsettledQuery.compare_exchange_weak(known, site);) {
      }
    }
    if (settled || particles == kMost) return collector.finish();
    particles = std::min(kMost, particles * std::bit_ceil(uint32_t(std::clamp(1.5 * shortfall, 2.0, 8.0))));
  }
}

// An answer that is reused takes its key from the question, so it does not matter who asked first.
void ask(Lane* lane, const Question& question, bool reusable,
         Answer (*solve)(Lane*, const Question&, uint64_t), Word* results) {
  const Query& query = *question.query;
  if (lane->depth >= kDeepestNesting || static_cast<const char*>(__builtin_frame_address(0)) < stackLimit())
    shoal_stack_exhausted(lane, query.site);
  if (query.site != 0) lane->site = query.site;
  Run& run = *particleOf(lane).run;
  const std::optional<uint64_t> seed = std::exchange(run.nesting().nextKey, {});
  Answer answer =
      reusable && !(query.flags & kCallsOuter)
          ? run.nesting().answers.answer(
                question,
                [&](uint64_t hash) { return solve(lane, question, run.key(Run::Stream::Queries, hash)); })
          : solve(lane, question, seed ? *seed : drawKey(lane));
  results[0].object = answer.values.take();
  results[1].object = answer.logWeights.take();
  results[2].real = answer.logEvidence;
}

}  // namespace

void shoal_infer_exact(Lane* lane, const Query* query, const Word* captures, Word* results) {
  ask(lane, {query, 0, captures}, true, solveExactly, results);
}

void shoal_infer_smc(Lane* lane, const Query* query, int64_t particles, const Word* captures, Word* results) {
  const bool sized = particles == kAutoParticles;
  if (!sized && (particles < 1 || particles > kMostParticles))
    raiseAt(lane, query->site,
            format("`infer` needs from 1 to {} particles, not {}", kMostParticles, particles));
  const Lane* outermost = lane;
  while (outermost->outer) outermost = outermost->outer;
  const int64_t repeat = outermost->population ? outermost->population->repeat() : 0;
  ask(lane, {query, particles, captures, repeat}, query->flags & kUniformInputs,
      sized ? solveBySizedSmc : solveBySmc, results);
}

void shoal_call_outer(Lane* lane, int64_t site, int64_t depth, Entry entry, const Word* arguments,
                      Word* results) {
  if (depth > lane->depth)
    raiseAt(lane, site, "a memory made inside an `infer` was used outside it",
            "call `mem` before the `infer`, or return the values that it gave");
  Lane* owner = lane;
  while (owner->depth > depth) owner = owner->outer;
  entry(owner, arguments, results);
  if (owner->logWeight != kDead) return;
  for (; lane != owner; lane = lane->outer) lane->logWeight = kDead;
}

}  // namespace shoal::rt
