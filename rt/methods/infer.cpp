// The way in to every method: compiles the variant that it needs, computes the constants, and calls its
// driver.
#include <algorithm>

#include "rt/heap/errors.h"
#include "rt/methods/run.h"

namespace shoal::rt {
namespace {

constexpr int kMostThreads = 1024;

void computeConstants(Run& run, const std::vector<Word>& inputs) {
  const Program& program = run.program();
  std::ranges::copy(inputs, program.globals);
  LoneParticle particle(program);
  particle.start({&run, run.key(Run::Stream::Constants, 0)});
  try {
    program.init(&particle, nullptr, nullptr);
  } catch (...) {
    rethrowAt(&particle);
  }
}

}  // namespace

void raiseExtinction(int64_t site) {
  throw Error(Location::unpack(site), "every particle has weight zero after this observation",
              "the model may be unable to produce these data; if they are only unlikely, use more particles");
}

Outcome infer(Model& model, const std::vector<Word>& inputs, const Settings& settings,
              const Observers& observers) {
  const bool enumerates = settings.method == Method::Enumerate;
  Variant variant = settings.passes;
  variant.form = enumerates ? Variant::Form::Enumerated : Variant::Form::Population;
  Run run(model.program(variant), settings.seed, std::clamp(settings.threads, 1, kMostThreads));
  Outcome outcome;
  try {
    runOnLargeStack(run.threads(), [&] {
      computeConstants(run, inputs);
      outcome = enumerates ? runEnumeration(run, model.schema())
                           : runSweeps(run, model.schema(), settings, observers);
    });
  } catch (...) {
    rethrowAt(nullptr);
  }
  return outcome;
}

}  // namespace shoal::rt
