#include "rt/cli/run.h"

#include <chrono>

#include "rt/auto/search.h"
#include "rt/chains/driver.h"
#include "rt/cli/guard.h"
#include "rt/cli/options.h"
#include "rt/cli/watch.h"
#include "rt/mpi/start.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

// Counts the time that a method spends waiting for the compiler.
class TimedModel : public Model {
 public:
  explicit TimedModel(Model& model) : model_(model) {}

  const Schema& schema() const override { return model_.schema(); }
  const Checks* checks() override {
    return timed([&] { return model_.checks(); });
  }
  const Program& program(const Variant& variant) override {
    return *timed([&] { return &model_.program(variant); });
  }
  double seconds() const { return elapsed_.count(); }

 private:
  template <class Work>
  std::invoke_result_t<Work> timed(Work work) {
    const auto start = std::chrono::steady_clock::now();
    const auto result = work();
    elapsed_ += std::chrono::steady_clock::now() - start;
    return result;
  }

  Model& model_;
  std::chrono::duration<double> elapsed_{};
};

// The help of a built executable is the only place where its user can see the inputs.
std::string describeInputs(const Schema& schema) {
  std::string text = schema.inputs.empty() ? "" : "Inputs:\n";
  for (const Schema::Input& input : schema.inputs) {
    text += format("  {}: {}{}\n", input.name, schema.types[input.type].name,
                   input.hasDefault ? " (has a default)" : "");
  }
  return text;
}

void checkMethodOptions(const Settings& settings, const Goal& goal) {
  if (settings.anneals && settings.method != Method::Lmh && settings.method != Method::Pimh)
    throw UsageError("--anneal needs --method lmh or pimh");
  if (!runsChains(settings.method) && settings.method != Method::Auto && goal.statesChainEffort())
    throw UsageError("--samples, --thin, --warmup and --chains need a method that runs chains, such as pgas");
}

// The outputs are checked for each of these, before it is known what `auto` will choose.
std::vector<int64_t> possibleChains(Settings settings, const Goal& goal) {
  const bool chooses = settings.method == Method::Auto;
  if (!chooses && !runsChains(settings.method)) return {1};
  if (chooses && !goal.grows(settings.method) && !goal.statesChainEffort()) return {1};
  if (goal.grows(settings.method) && !goal.statesChains) settings.chains = kChosenChains;
  if (chooses && !goal.statesChainEffort()) return {1, settings.chains};
  return {chainsOf(settings)};
}

Conclusion inferWatched(Model& model, const std::vector<Word>& inputs, const Settings& settings,
                        const Goal& goal, Reporter& reporter) {
  Watch watch;
  Study study(model, inputs, reporter, watch.progress);
  return investigate(study, settings, goal);
}

}  // namespace

int run(Model& model, const RunOptions& options, std::vector<std::string> command, double compileSeconds,
        std::vector<SourceFile>& files) {
  files = model.schema().files;
  Settings settings = options.settings;
  Ranks* const ranks = settings.ranks;
  requireOneRun(ranks, model.schema(), command);
  settings.threads = options.threads ? *options.threads : defaultThreads(ranks);
  settings.seed = options.seed ? *options.seed : randomSeed(ranks);
  settings.prints = isFirst(ranks);
  if (!options.seed) command.insert(command.end(), {"--seed", std::to_string(settings.seed)});
  checkMethodOptions(settings, options.goal);

  const Data data = readData(model.schema(), readByFirst(ranks, options.data), files);
  settings.fixed = data.fixed;
  std::vector<std::string> fixed;
  for (size_t index = 0; index < data.fixed.size(); ++index)
    if (data.fixed[index]) fixed.push_back(model.schema().parameters[index].name);
  std::vector<std::string> inputPaths = data.paths;
  inputPaths.insert(inputPaths.end(), options.libraries.begin(), options.libraries.end());
  Reporter reporter(model.schema(), {.output = options.output,
                                     .inputPaths = std::move(inputPaths),
                                     .command = std::move(command),
                                     .seed = settings.seed,
                                     .chains = possibleChains(settings, options.goal),
                                     .oneSweep = settings.repeat == 1 && !options.goal.grows(settings.method),
                                     .fixed = std::move(fixed),
                                     .writes = isFirst(ranks)});
  TimedModel timed(model);
  const Debugger debugger(timed, data, options.correlation);
  Conclusion conclusion;
  try {
    conclusion = inferWatched(timed, data.inputs, settings, options.goal, reporter);
  } catch (Error& error) {
    if (isFirst(ranks)) warn(debugger.ofFailure(settings, error), files);
    throw;
  }
  if (ranks) ranks->exchange({});  // after this no other rank can fail, and have this one killed as it writes
  if (!isFirst(ranks)) return 0;
  std::vector<Diagnostic> warnings = debugger.ofRun(conclusion.settings, conclusion.outcome);
  return reporter.finish(conclusion, compileSeconds + timed.seconds(), std::move(warnings));
}

int runCommand(Model& model, int argc, char** argv,
               const std::function<void(const std::vector<std::string>&)>& link) {
  const std::string program = argc > 0 ? argv[0] : "model";
  return guard(program, true, [&](std::vector<SourceFile>& files, Ranks* ranks) {
    const Schema& schema = model.schema();
    RunOptions options{.settings = {.ranks = ranks}};
    Parser parser(program, format("Runs inference on {}, compiled by Shoal.", schema.files.front().path),
                  format("{}Example:\n  {} --data data.json --particles 100000 --json",
                         describeInputs(schema), program));
    addRunOptions(parser, options);
    if (!parser.parse(argc, argv)) return 0;
    files = schema.files;
    link(options.libraries);
    return run(model, options, {argv, argv + argc}, 0, files);
  });
}

}  // namespace shoal::rt
