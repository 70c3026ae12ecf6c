#include "rt/chains/conditional_sweep.h"

namespace shoal::rt {

ConditionalSweep::ConditionalSweep(Job& job, uint32_t particles, bool samplesAncestors)
    : run_(*job.run(Variant::Form::Conditional)),
      progress_(job.progress()),
      population_(run_.program(), particles),
      conditioning_(particles,
                    samplesAncestors ? [this](uint32_t slot) { return join(slot); } : Conditioning::Joiner()),
      rerun_(job) {}

double ConditionalSweep::join(uint32_t slot) {
  conditioning_.lineages().trace(slot, prefix_);
  rerun_.load(prefix_, conditioning_.lineages().remaining());
  return rerun_.scoreRest(*parameters_);
}

double ConditionalSweep::run(uint64_t key, ParameterValues& parameters, const Path* retained, bool prints) {
  parameters_ = &parameters;
  conditioning_.start(retained, subkey(key, 0));
  const SweepPlan plan{
      .origin = {.run = &run_, .key = subkey(key, 1), .prints = prints, .parameters = &parameters},
      .progress = &progress_,
      .conditioning = &conditioning_};
  double logEvidence = kDead;
  const Program& program = run_.program();
  population_.sweep(plan, program.model, nullptr, program.results, [&](std::span<Object* const>) {
    logEvidence = population_.logEvidence();
    conditioning_.lineages().trace(population_.select(conditioning_.uniform()), chosen_);
  });
  return logEvidence;
}

}  // namespace shoal::rt
