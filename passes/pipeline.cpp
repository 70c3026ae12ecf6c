#include "passes/pipeline.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "ir/verify.h"
#include "passes/address.h"
#include "passes/checkpoint.h"
#include "passes/chunks.h"
#include "passes/conditional.h"
#include "passes/constants.h"
#include "passes/cps.h"
#include "passes/dispatch.h"
#include "passes/echoes.h"
#include "passes/expand.h"
#include "passes/forward.h"
#include "passes/kernels.h"
#include "passes/lazy.h"
#include "passes/marginalize.h"
#include "passes/markov/expose.h"
#include "passes/markov/states.h"
#include "passes/ownership.h"
#include "passes/parameters.h"
#include "passes/pending.h"
#include "passes/probe.h"
#include "passes/queries.h"
#include "passes/rare.h"
#include "passes/regroup.h"
#include "passes/replay.h"
#include "passes/simplify.h"
#include "passes/simulate.h"
#include "passes/specialize.h"
#include "passes/tables.h"
#include "passes/tabulate.h"
#include "passes/unpack.h"
#include "passes/vectorize.h"
#include "passes/widen.h"

namespace shoal::passes {
namespace {

using ir::Module;

constexpr int kUnpackingSteps = 3;

struct Pass {
  std::string_view name;
  void (*run)(Module&, const Variant&);
};

template <void (*Run)(Module&)>
void always(Module& module, const Variant& /*variant*/) {
  Run(module);
}

void reshape(Module& module, const Variant& variant) {
  simplify(module);
  specialize(module, variant.form);
}

constexpr std::array kPasses{
    Pass{"simulate",
         [](Module& module, const Variant& variant) {
           if (variant.form == Variant::Form::Simulated) drawObservedData(module);
         }},
    Pass{"parameters", bindParameters},
    Pass{"simplify",
         [](Module& module, const Variant& variant) {
           holdChecks(module, variant);
           if (variant.ancestors) exposeDraws(module);
           simplify(module);
         }},
    Pass{"lazy",
         [](Module& module, const Variant& variant) {
           if (variant.lazy) makeLazy(module, variant);
         }},
    Pass{"forward", always<forwardElements>},
    Pass{"schedule",
         [](Module& module, const Variant& variant) {
           if (variant.lazy) scheduleDraws(module);
         }},
    Pass{"marginalize", marginalize},
    Pass{"sum",
         [](Module& module, const Variant& variant) {
           if (variant.lazy && variant.marginalize && !variant.probes) sumRemainingDraws(module);
         }},
    Pass{"pending",
         [](Module& module, const Variant& variant) {
           if (variant.lazy) leaveDrawsPending(module, variant);
         }},
    Pass{"rare",
         [](Module& module, const Variant& variant) {
           if (variant.form == Variant::Form::Population) coverRareOutcomes(module);
         }},
    Pass{"address",
         [](Module& module, const Variant& variant) {
           if (variant.hasAddresses() && variant.ancestors) drawStates(module);
           if (variant.hasAddresses()) addAddresses(module);
         }},
    Pass{"replay",
         [](Module& module, const Variant& variant) {
           if (variant.form == Variant::Form::Replay) lowerToReplay(module);
         }},
    Pass{"conditional",
         [](Module& module, const Variant& variant) {
           if (variant.form == Variant::Form::Conditional) lowerConditional(module, variant.ancestors);
         }},
    Pass{"probe",
         [](Module& module, const Variant& variant) {
           if (variant.probes) insertProbes(module);
         }},
    Pass{"expand",
         [](Module& module, const Variant& variant) {
           expandDistributions(module, variant.form);
           simplify(module);
         }},
    Pass{"dispatch",
         [](Module& module, const Variant&) {
           if (lowerDispatch(module)) simplify(module);
         }},
    Pass{"echoes",
         [](Module& module, const Variant&) {
           if (dropEchoedResults(module)) simplify(module);
         }},
    Pass{"constants", always<hoistConstantArrays>},
    Pass{"specialize", [](Module& module, const Variant& variant) { specialize(module, variant.form); }},
    Pass{"queries",
         [](Module& module, const Variant& variant) {
           // A query that has become loops may make the captures of one inside it vary.
           while (spellOutQueries(module, variant.form)) reshape(module, variant);
         }},
    Pass{"unpack",
         [](Module& module, const Variant& variant) {
           for (int step = 0; step < kUnpackingSteps && unpackArrays(module); ++step)
             reshape(module, variant);
         }},
    Pass{"tabulate",
         [](Module& module, const Variant& variant) {
           if (tabulateRows(module)) reshape(module, variant);
         }},
    Pass{"checkpoint", always<placeCheckpoints>},
    Pass{"cps",
         [](Module& module, const Variant& variant) {
           if (convertToContinuations(module)) reshape(module, variant);
         }},
    Pass{"tables",
         [](Module& module, const Variant& variant) {
           if (moveArraysToTables(module)) reshape(module, variant);
         }},
    Pass{"widen", always<insertWidening>},
    Pass{"kernels", always<splitKernels>},
    Pass{"chunks", always<cutIntoChunks>},
    Pass{"ownership", always<countReferences>},
    Pass{"vectorize",
         [](Module& module, const Variant& variant) {
           if (variant.vectorize) markVectorFunctions(module);
         }},
    Pass{"regroup", always<regroupRecursions>},
};

}  // namespace

std::vector<std::string_view> passNames() {
  std::vector<std::string_view> names(kPasses.size());
  std::ranges::transform(kPasses, names.begin(), &Pass::name);
  return names;
}

void runPipeline(Module& module, const Variant& variant, std::string_view last) {
  const bool verifies = std::getenv("SHOAL_VERIFY") != nullptr;
  if (verifies) ir::verify(module);
  for (const Pass& pass : kPasses) {
    pass.run(module, variant);
    if (verifies) ir::verify(module);
    if (pass.name == last) return;
  }
}

bool runPass(Module& module, const Variant& variant, std::string_view name) {
  const auto* pass = std::ranges::find(kPasses, name, &Pass::name);
  if (pass != kPasses.end()) pass->run(module, variant);
  return pass != kPasses.end();
}

}  // namespace shoal::passes
