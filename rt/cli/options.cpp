#include "rt/cli/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "rt/data/text.h"
#include "rt/population/population.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr uint64_t kMostRepeats = 1'000'000;
constexpr uint64_t kMostThreads = 1024;
constexpr uint64_t kMostIterations = 1'000'000'000;
constexpr uint64_t kMostChains = 1024;

// In digits, or as people abbreviate it: 100_000 or 1e5.
uint64_t wholeNumber(const std::string& value, uint64_t least, uint64_t most) {
  std::string digits = value;
  std::erase(digits, '_');
  uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), end, number);
  bool valid = read.ec == std::errc() && read.ptr == end;
  if (const auto real = data::parseReal(digits); !valid && real && *real >= 0 && *real < 0x1p53) {
    valid = *real == std::floor(*real);
    number = uint64_t(*real);
  }
  if (!valid || number < least || number > most) {
    throw UsageError(
        format("expected a whole number from {} to {}, not {}", least, most, data::quoted(value)));
  }
  return number;
}

template <class Target>
void addCount(Parser& parser, const std::string& name, const std::string& help, uint64_t most, Target& target,
              bool* stated = nullptr) {
  parser.option(name, "N", help, [most, &target, stated](const std::string& value) {
    target = wholeNumber(value, 1, most);
    if (stated) *stated = true;
  });
}

// An option whose value is one of the names in a table. `take` gets what the name stands for.
template <class Meaning, class Take>
void addChoice(Parser& parser, const std::string& name, const std::string& help,
               const std::vector<std::pair<std::string_view, Meaning>>& table, Take take,
               Occurs occurs = Occurs::Optional) {
  std::vector<std::string_view> names;
  names.reserve(table.size());
  for (const auto& entry : table) names.push_back(entry.first);
  parser.option(
      name, "NAME", format("{}: {}", help, alternatives(names)),
      [=](const std::string& value) { take(table[choose(value, names)].second); }, occurs);
}

std::string fileName(const std::string& value) {
  if (value.empty()) throw UsageError("the file's name is empty");
  return value;
}

void addAssignments(Parser& parser, const std::string& name, const std::string& help,
                    std::vector<std::string>& all) {
  const auto add = [&all](const std::string& assignment) {
    if (assignment.find('=') == std::string::npos) {
      throw UsageError(format("expected NAME=JSON, not {}", data::quoted(assignment)));
    }
    all.push_back(assignment);
  };
  parser.option(name, "NAME=JSON", help + ". Repeatable", add, Occurs::Repeated);
}

void addGoalOptions(Parser& parser, Settings& settings, Goal& goal) {
  parser.option("--target-ess", "N",
                "Grow the effort until each quantity has this ESS (default for auto: 400)",
                [&](const std::string& value) {
                  settings.targetEss = double(wholeNumber(value, 1, kMostIterations));
                  goal.statesEss = true;
                });
  parser.option(
      "--max-time", "SECONDS", "Stop inference after this long (default for auto: 60)",
      [&goal](const std::string& value) {
        goal.seconds = data::parseReal(value);
        if (!goal.seconds || !(*goal.seconds > 0))
          throw UsageError(format("expected a positive number of seconds, not {}", data::quoted(value)));
      });
}

void addChainOptions(Parser& parser, Settings& settings, Goal& goal) {
  addCount(parser, "--samples", "Iterations that each chain keeps (default: 1000)", kMostIterations,
           settings.samples, &goal.statesSamples);
  addCount(parser, "--thin", "Iterations for each one that is kept (default: 1)", kMostIterations,
           settings.thin, &goal.statesSamples);
  parser.option("--warmup", "N", "Iterations that each chain discards first (default: a quarter of the rest)",
                [&](const std::string& value) {
                  settings.warmup = wholeNumber(value, 0, kMostIterations);
                  goal.statesWarmup = true;
                });
  addCount(parser, "--chains", "Chains, each from its own start (default: 4)", kMostChains, settings.chains,
           &goal.statesChains);
  parser.flag("--anneal", "Bring in the observations gradually during warm-up (lmh and pimh)",
              settings.anneals);
}

void addOutputOptions(Parser& parser, OutputOptions& output) {
  const auto addDraws = [&output](const std::string& path) {
    if (!path.ends_with(".csv") && !path.ends_with(".jsonl")) {
      throw UsageError(format("expected a name that ends in .csv or .jsonl, not {}", data::quoted(path)));
    }
    output.draws.push_back(path);
  };
  parser.option("--output", "FILE", "Write the draws: .csv as CmdStan does, or .jsonl. Repeatable", addDraws,
                Occurs::Repeated);
  parser.option("--trace", "FILE.csv", "Write a row for each checkpoint",
                [&output](const std::string& path) { output.trace = fileName(path); });
  parser.option("--report", "FILE.html", "Write a page of plots",
                [&output](const std::string& path) { output.report = fileName(path); });
  parser.flag("--json", "Print the summary as JSON", output.json);
}

}  // namespace

std::string alternatives(const std::vector<std::string_view>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    text += format("{}{}", i == 0 ? "" : i + 1 < names.size() ? ", " : " or ", names[i]);
  }
  return text;
}

size_t choose(const std::string& value, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, value);
  if (found == names.end())
    throw UsageError(format("expected {}, not {}", alternatives(names), data::quoted(value)));
  return size_t(found - names.begin());
}

void addDataOptions(Parser& parser, DataOptions& options) {
  const auto addFile = [&options](const std::string& path) {
    if (path == "-" && std::ranges::count(options.files, path) > 0) {
      throw UsageError("standard input can be read only once");
    }
    options.files.push_back(fileName(path));
  };
  parser.option("--data", "[NAME=]FILE",
                "Read inputs from JSON, CSV, TSV or Newick; - is standard input. Repeatable", addFile,
                Occurs::Repeated);
  addAssignments(parser, "--set", "Give one input, overriding the files", options.assignments);
  addAssignments(parser, "--fix", "Hold a parameter at a value, and drop its prior", options.fixes);
  addChoice<char>(parser, "--decimal", "The decimal mark of tables that leave it unclear",
                  {{"point", '.'}, {"comma", ','}}, [&options](char mark) { options.decimal = mark; });
}

void addCompileOptions(Parser& parser, Settings& settings) {
  addChoice<Method>(parser, "--method", "The inference method",
                    {{"auto", Method::Auto},
                     {"smc", Method::Smc},
                     {"importance", Method::Importance},
                     {"pimh", Method::Pimh},
                     {"pg", Method::Pg},
                     {"pgas", Method::Pgas},
                     {"ipmcmc", Method::Ipmcmc},
                     {"pmmh", Method::Pmmh},
                     {"lmh", Method::Lmh},
                     {"enumerate", Method::Enumerate}},
                    [&settings](Method method) { settings.method = method; });
  addChoice<bool Variant::*>(
      parser, "--no-pass", "Turn off a pass (repeatable)",
      {{"lazy", &Variant::lazy}, {"marginalize", &Variant::marginalize}, {"vectorize", &Variant::vectorize}},
      [&settings](bool Variant::* pass) { settings.passes.*pass = false; }, Occurs::Repeated);
}

void addSeedOption(Parser& parser, std::optional<uint64_t>& seed) {
  parser.option("--seed", "N", "The same seed gives the same result (default: random)",
                [&seed](const std::string& value) {
                  seed = wholeNumber(value, 0, std::numeric_limits<uint64_t>::max());
                });
}

void addLinkOption(Parser& parser, std::vector<std::string>& libraries) {
  parser.option(
      "--link", "LIB", "A shared library that defines `extern` functions. Repeatable",
      [&libraries](const std::string& path) { libraries.push_back(path); }, Occurs::Repeated);
}

void addDebugOptions(Parser& parser, RunOptions& options) {
  parser.option("--correlation", "R",
                "Warn of columns drawn from independently if |r| is above this (default: 0.7)",
                [&options](const std::string& value) {
                  const std::optional<double> number = data::parseReal(value);
                  if (!number || !(*number >= 0 && *number <= 1))
                    throw UsageError(format("expected a number from 0 to 1, not {}", data::quoted(value)));
                  options.correlation = *number;
                });
}

void addRunOptions(Parser& parser, RunOptions& options) {
  addDataOptions(parser, options.data);
  addCompileOptions(parser, options.settings);
  addCount(parser, "--particles", "Particles in a sweep (default: 10000, and fewer in a chain)",
           kMostParticles, options.settings.particles, &options.goal.statesParticles);
  addCount(parser, "--repeat", "Pool this many independent sweeps (default: 1)", kMostRepeats,
           options.settings.repeat, &options.goal.statesRepeat);
  addChainOptions(parser, options.settings, options.goal);
  addGoalOptions(parser, options.settings, options.goal);
  addSeedOption(parser, options.seed);
  addCount(parser, "--threads", "Threads (default: the CPUs that this process may use)", kMostThreads,
           options.threads);
  addLinkOption(parser, options.libraries);
  addOutputOptions(parser, options.output);
  addDebugOptions(parser, options);
}

}  // namespace shoal::rt
