#include "rt/simulate/simulate.h"

#include <algorithm>
#include <chrono>

#include "rt/chains/parameters.h"
#include "rt/chains/row.h"
#include "rt/data/build.h"
#include "rt/data/json.h"
#include "rt/heap/errors.h"
#include "rt/simulate/cells.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

// A run that fails a condition is tried again, this often or for this long.
constexpr uint64_t kMostTries = 10'000'000;
constexpr auto kLongestSearch = std::chrono::seconds(30);

std::string inputAsJson(const Schema& schema, const Schema::Input& input, const Word* globals) {
  return valueAsJson(schema, input.type, {globals + input.firstGlobal + 1, schema.leaves(input.type).size()});
}

class Simulator {
 public:
  Simulator(Job& job, std::vector<Word> inputs)
      : job_(job),
        schema_(job.schema),
        run_(*job.run(Variant::Form::Simulated)),
        given_(inputs),
        inputs_(std::move(inputs)),
        row_(schema_, run_.program()) {}

  Simulation run(const std::string& returnedKey) {
    giveDefaults();
    Cells cells(schema_, inputs_);
    run_.cells = &cells;
    job_.supply(inputs_);
    runUntilAccepted(cells);
    if (!cells.drewAny()) {
      throw Error(schema_.returned,
                  "there is nothing to simulate: the run observed no data under a distribution",
                  "give each observed input in the shape to draw, with any values: --set 'y=[0, 0, 0]'");
    }
    const std::string returned = returnedKey.empty() ? "" : returnedAsJson(cells);
    Simulation simulation{.warnings = cells.finish()};
    const auto add = [&json = simulation.json](const std::string& key, const std::string& value) {
      json += json.empty() ? "{\n  " : ",\n  ";
      appendJsonString(json, key);
      json.append(": ").append(value);
    };
    for (const Schema::Input& input : schema_.inputs)
      if (isGiven(input) || cells.drewIn(input)) add(input.name, inputAsJson(schema_, input, inputs_.data()));
    if (!returnedKey.empty()) add(returnedKey, returned);
    simulation.json += "\n}\n";
    return simulation;
  }

 private:
  bool isGiven(const Schema::Input& input) const { return given_[input.firstGlobal].integer != 0; }

  // A default can be observed too. It goes through JSON, and so shares no object with the data it came from.
  void giveDefaults() {
    if (std::ranges::all_of(schema_.inputs, [&](const Schema::Input& input) { return isGiven(input); }))
      return;
    const Schema withoutInputs;
    Cells none(withoutInputs, inputs_);
    run_.cells = &none;
    job_.supply(inputs_);
    for (const Schema::Input& input : schema_.inputs) {
      if (isGiven(input)) continue;
      const std::string json = inputAsJson(schema_, input, run_.program().globals);
      data::build(schema_, input, data::readJson({json, 0}), 0, &inputs_[input.firstGlobal] + 1);
      inputs_[input.firstGlobal].integer = 1;
    }
  }

  void runUntilAccepted(Cells& cells) {
    ParameterValues parameters(job_);
    LoneParticle particle(run_.program());
    const auto deadline = std::chrono::steady_clock::now() + kLongestSearch;
    for (uint64_t tries = 0;;) {
      particle.start({.run = &run_,
                      .key = run_.key(Run::Stream::Sweeps, tries),
                      .prints = tries == 0,
                      .parameters = &parameters});
      try {
        run_.program().model(&particle, nullptr, row_.refill());
      } catch (...) {
        rethrowAt(&particle);
      }
      if (particle.logWeight != kDead) return;
      if (++tries == kMostTries || std::chrono::steady_clock::now() > deadline) {
        throw Error(Location::unpack(particle.death),
                    format("cannot simulate: none of {} runs met this condition", tries),
                    "hold the parameters at values that meet it, with --fix");
      }
      particle.clearVariables();
      cells.forgetDraws();
    }
  }

  std::string returnedAsJson(Cells& cells) const {
    std::vector<Word> leaves(row_.words().begin(), row_.words().end());
    std::vector<Handle> copies;
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (row_.isReference(i)) {
        leaves[i].object = copies.emplace_back(cells.copy(leaves[i].object, 0)).get();
      } else {
        leaves[i] = cells.read(leaves[i], 0);
      }
    }
    return valueAsJson(schema_, schema_.result, leaves);
  }

  Job& job_;
  const Schema& schema_;
  Run& run_;
  const std::vector<Word> given_;
  std::vector<Word> inputs_;
  Row row_;
};

}  // namespace

Variant simulatedVariant(bool fixes) {
  return {.form = Variant::Form::Simulated, .lazy = false, .marginalize = false, .fixes = fixes};
}

Simulation simulate(Model& model, Data data, uint64_t seed, const std::string& returnedKey) {
  const Settings settings{.seed = seed, .fixed = std::move(data.fixed)};
  const Observers observers;
  Job job(model, settings, observers, {simulatedVariant(!settings.fixed.empty())});
  Simulation simulation;
  runOnLargeStack(1, [&] { simulation = Simulator(job, std::move(data.inputs)).run(returnedKey); });
  simulation.warnings.insert(simulation.warnings.begin(), data.warnings.begin(), data.warnings.end());
  return simulation;
}

}  // namespace shoal::rt
