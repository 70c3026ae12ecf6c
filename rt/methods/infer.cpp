// The way in to every method: compiles the variants that it needs, computes the constants, and calls its
// driver.
#include <algorithm>

#include "rt/chains/job.h"
#include "rt/heap/errors.h"
#include "rt/mpi/spread.h"

namespace shoal::rt {
namespace {

constexpr int kMostThreads = 1024;
constexpr const char* kExtinction = "every particle has weight zero after this observation";

void computeConstants(Run& run, const std::vector<Word>& inputs, bool prints) {
  const Program& program = run.program();
  std::ranges::copy(inputs, program.globals);
  LoneParticle particle(program);
  particle.start({.run = &run, .key = run.key(Run::Stream::Constants, 0), .prints = prints});
  try {
    program.init(&particle, nullptr, nullptr);
  } catch (...) {
    rethrowAt(&particle);
  }
}

Location unsettledQuery(Job& job) {
  int64_t site = 0;
  for (const Variant& variant : variantsFor(job.schema, job.settings))
    site = std::max(site, job.run(variant.form)->unsettledQuery.load());
  return Location::unpack(site);
}

Outcome drive(Job& job) {
  switch (job.settings.method) {
    case Method::Auto:
    case Method::Smc:
    case Method::Importance: return runSweeps(job);
    case Method::Enumerate: return onEveryRank(job, runEnumeration);
    case Method::Pimh:
    case Method::Pmmh: return runMarginal(job);
    case Method::Lmh: return runLmh(job);
    case Method::Pg:
    case Method::Pgas: return runParticleGibbs(job);
    case Method::Ipmcmc: return runIpmcmc(job);
  }
  return {};
}

}  // namespace

const std::atomic<bool>* stopOf(const Run* run) { return run ? run->stop : &kNeverStopped; }

void raiseExtinction(int64_t site) {
  throw Error(Location::unpack(site), kExtinction,
              "the model may be unable to produce these data; if they are only unlikely, use more particles");
}

bool isExtinction(const std::exception& error) {
  return std::string_view(error.what()).starts_with(kExtinction);
}

Job::Job(Model& model, const Settings& settings, const Observers& observers)
    : Job(model, settings, observers, variantsFor(model.schema(), settings)) {}

Job::Job(Model& model, const Settings& settings, const Observers& observers, std::vector<Variant> variants)
    : schema(model.schema()), settings(settings), observers(observers), variants_(std::move(variants)) {
  for (const Variant& variant : variants_) {
    runs_.push_back(std::make_unique<Run>(model.program(variant), settings.seed, threads()));
    runs_.back()->targetEss = settings.targetEss;
    runs_.back()->stop = &progress().stop;
  }
}

void Job::supply(const std::vector<Word>& inputs) {
  for (const auto& run : runs_) computeConstants(*run, inputs, settings.prints && run == runs_.front());
}

int Job::threads() const { return std::clamp(settings.threads, 1, kMostThreads); }

Run* Job::run(Variant::Form form) {
  const auto found = std::ranges::find(variants_, form, &Variant::form);
  return found == variants_.end() ? nullptr : runs_[found - variants_.begin()].get();
}

Outcome infer(Model& model, const std::vector<Word>& inputs, const Settings& settings,
              const Observers& observers) {
  Job job(model, settings, observers);
  Outcome outcome;
  try {
    runOnLargeStack(job.threads(), [&] {
      job.supply(inputs);
      outcome = drive(job);
      outcome.unsettledQuery = unsettledQuery(job);
    });
  } catch (...) {
    rethrowAt(nullptr);
  }
  reconcile(settings.ranks, outcome);
  if (outcome.unsettledQuery) {
    outcome.warnings.push_back(
        {outcome.unsettledQuery, "this query is unreliable even with the most particles that `auto` gives it",
         "give it a proposal (`via`) or a wider likelihood, or state its number of particles"});
  }
  return outcome;
}

}  // namespace shoal::rt
