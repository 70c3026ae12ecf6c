// The `shoal` command: its subcommands and their options. docs/cli.md is the manual.
#include <chrono>
#include <cstdlib>

#include "rt/cli/guard.h"
#include "support/format.h"
#include "tools/shoal/commands.h"

namespace shoal::tool {
namespace {

using rt::Occurs;
using rt::Parser;

class CommandLine {
 public:
  CommandLine() {
    parser_.version("shoal " SHOAL_VERSION);

    Parser running =
        add(run, "run", "Compile a model and run inference",
            "Examples:\n"
            "  shoal run model.ppl --data series.csv\n"
            "  shoal run model.ppl --data data.json --set sigma=0.2 --particles 100000 --seed 1 --json\n"
            "  shoal run model.ppl --data tree.nwk --output draws.csv --report report.html");
    rt::addRunOptions(running, call.run);

    Parser building = add(build, "build", "Compile a model to an executable that takes the options of `run`",
                          "Example:\n"
                          "  shoal build model.ppl -o model --cpu x86-64-v3 && ./model --data data.json");
    building.option(
        "-o,--output", "FILE", "The executable to write",
        [this](const std::string& path) { call.executable = path; }, Occurs::Required);
    addCpu(building);
    rt::addLinkOption(building, call.run.libraries);

    Parser simulating =
        add(simulate, "simulate", "Run a model forward, and print new data as JSON",
            "The data that you give sets the shape, and each `observe` draws its values anew.\n"
            "Example:\n"
            "  shoal simulate model.ppl --data real.csv --fix rho=0.9 --seed 1 > fake.json\n"
            "  shoal run model.ppl --data fake.json");
    rt::addDataOptions(simulating, call.run.data);
    rt::addSeedOption(simulating, call.run.seed);
    rt::addLinkOption(simulating, call.run.libraries);
    simulating.option("--returned", "KEY", "Add the model's return value, under this key",
                      [this](const std::string& key) { call.returnedKey = key; });

    Parser emitting = add(emit, "emit", "Print a model at one stage of compilation",
                          "Example:\n"
                          "  shoal emit model.ppl --stage asm --cpu x86-64-v4");
    emitting.option(
        "--stage", "NAME", rt::alternatives(stageNames()),
        [this](const std::string& name) { call.stage = stageNames()[rt::choose(name, stageNames())]; },
        Occurs::Required);
    rt::addCompileOptions(emitting, call.run.settings);
    addCpu(emitting);

    Parser explaining =
        add(explain, "explain", "Say what the compiler did with each draw, observation and loop",
            "Example:\n"
            "  shoal explain model.ppl --no-pass marginalize");
    rt::addCompileOptions(explaining, call.run.settings);

    Parser checking = add(check, "check", "Check a model, and its data if any is given",
                          "Example:\n"
                          "  shoal check model.ppl --data series.csv");
    rt::addDataOptions(checking, call.run.data);
    rt::addDebugOptions(checking, call.run);
    rt::addLinkOption(checking, call.run.libraries);
  }

  // Returns null if there is nothing more to do.
  Command parse(int argc, char** argv) {
    call.words.assign(argv, argv + argc);
    return parser_.parse(argc, argv) ? chosen_ : nullptr;
  }

  Call call;

 private:
  Parser add(Command command, const std::string& name, const std::string& description,
             const std::string& examples) {
    Parser added = parser_.subcommand(name, description, examples, [this, command] { chosen_ = command; });
    added.option(
        "MODEL", "", "The model's .ppl file", [this](const std::string& path) { call.model = path; },
        Occurs::Required);
    return added;
  }

  void addCpu(Parser& parser) {
    parser.option(
        "--cpu", "NAME", "The CPU to compile for, such as x86-64-v3 (default: native)",
        [this](const std::string& name) {
          if (!codegen::isKnownCpu(name)) {
            throw rt::UsageError(format("`{}` is unknown; try native, x86-64 or x86-64-v2 to -v4", name));
          }
          call.cpu = name;
        });
  }

  Parser parser_{"shoal", "Shoal compiles probabilistic programs, and runs inference on them.",
                 "Examples:\n"
                 "  shoal run model.ppl --data data.json\n"
                 "  shoal build model.ppl -o model\n"
                 "  shoal run --help"};
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace shoal::tool

int main(int argc, char** argv) {
  using namespace shoal;
  // Outlives the guard, since freeing the syntax trees and LLVM's tables would only delay the exit.
  std::optional<tool::Compiler> compiler;
  const bool joins = argc > 1 && std::string_view(argv[1]) == "run";
  std::_Exit(
      rt::guard(joins ? "shoal run" : "shoal", joins, [&](std::vector<SourceFile>& files, rt::Ranks* ranks) {
        tool::CommandLine line;
        line.call.run.settings.ranks = ranks;
        const tool::Command command = line.parse(argc, argv);
        if (command == nullptr) return 0;
        const auto start = std::chrono::steady_clock::now();
        compiler.emplace(line.call.model, files);
        line.call.frontendSeconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return command(line.call, *compiler, files);
      }));
}
