#include "tools/shoal/commands.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "ir/text.h"
#include "passes/explain.h"
#include "passes/pipeline.h"
#include "rt/cli/guard.h"
#include "rt/cli/run.h"
#include "rt/mpi/start.h"
#include "rt/output/files.h"
#include "rt/simulate/simulate.h"
#include "support/format.h"
#include "tools/shoal/listing.h"

namespace shoal::tool {
namespace {

// The main variant that the call's method would ask for, or else the one on which its stage acts.
Variant variantOf(const Call& call, const Schema& schema) {
  if (call.stage == "simulate") return rt::simulatedVariant(false);
  rt::Settings settings = call.run.settings;
  settings.passes.probes = call.stage == "probe";
  if (settings.method == rt::Method::Auto) {
    if (call.stage == "address" || call.stage == "replay") settings.method = rt::Method::Lmh;
    if (call.stage == "conditional") settings.method = rt::Method::Pg;
  }
  const std::vector<Variant> variants = rt::variantsFor(schema, settings);
  const auto replay = std::ranges::find(variants, Variant::Form::Replay, &Variant::form);
  return call.stage == "replay" && replay != variants.end() ? *replay : variants.front();
}

// One choice of parameters to fix for each way in which that can bear on a variant.
std::vector<rt::FixedValues> waysToFix(const Schema& schema) {
  const auto& parameters = schema.parameters;
  const auto firstMoved = std::ranges::find(parameters, true, &Schema::Parameter::moved);
  std::vector<rt::FixedValues> ways;
  for (unsigned way = 0; way < 8; ++way) {
    rt::FixedValues& fixed = ways.emplace_back(parameters.size());
    for (auto each = parameters.begin(); each != parameters.end(); ++each) {
      const unsigned group = each == firstMoved ? 1 : each->moved ? 2 : 4;
      if (each->fixable && (way & group) != 0) fixed[each - parameters.begin()].emplace();
    }
  }
  return ways;
}

std::set<Variant> allVariants(const Schema& schema, const Checks& checks) {
  std::set<Variant> all;
  for (const rt::FixedValues& fixed : waysToFix(schema)) {
    for (unsigned method = 0; method <= unsigned(rt::Method::Ipmcmc); ++method) {
      for (unsigned off = 0; off < 8; ++off) {
        const Variant passes{
            .lazy = (off & 1) == 0, .marginalize = (off & 2) == 0, .vectorize = (off & 4) == 0};
        for (Variant variant :
             rt::variantsFor(schema, {.method = rt::Method(method), .passes = passes, .fixed = fixed})) {
          all.insert(variant);
          if (rt::Method(method) != rt::Method::Smc || !passes.vectorize || checks.observations.empty())
            continue;
          variant.probes = true;
          all.insert(variant);
        }
      }
    }
  }
  return all;
}

}  // namespace

int run(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  JitModel model(compiler, call.run);
  return rt::run(model, call.run, call.words, call.frontendSeconds, files);
}

int build(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  std::vector<std::string> inputs = call.run.libraries;
  for (const SourceFile& file : files) inputs.push_back(file.path);
  rt::checkOutputs({&call.executable, 1}, inputs);

  std::map<std::string, std::unique_ptr<ir::Module>> modules;  // by their text
  std::vector<codegen::CompiledVariant> variants;
  std::optional<Variant::Form> failed;
  for (const Variant& variant : allVariants(compiler.schema(), compiler.checks())) {
    if (variant.form == failed) continue;
    try {
      std::unique_ptr<ir::Module> module = compiler.optimised(variant);
      std::string text;
      onBigStack([&] { text = ir::print(*module, true); });
      variants.push_back(
          {variant, modules.try_emplace(std::move(text), std::move(module)).first->second.get()});
    } catch (const Error& error) {
      if (variant.form == Variant::Form::Population) throw;
      failed = variant.form;
      rt::warn(
          {{error.diagnostics.front().where, format("the executable will lack a method: {}", error.what())}},
          files);
    }
  }
  std::vector<Diagnostic> warnings;
  onBigStack([&] {
    warnings = codegen::writeExecutable(variants, compiler.schema(), compiler.checks(), call.cpu,
                                        call.run.libraries, call.executable);
  });
  rt::warn(warnings, files);
  return 0;
}

int simulate(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  if (std::ranges::count(compiler.schema().inputs, call.returnedKey, &Schema::Input::name) != 0)
    throw rt::UsageError(format("--returned: `{}` is the name of an input", call.returnedKey));
  JitModel model(compiler, call.run);
  const uint64_t seed = call.run.seed ? *call.run.seed : rt::randomSeed(nullptr);
  const rt::Simulation simulation =
      rt::simulate(model, rt::readData(compiler.schema(), call.run.data, files), seed, call.returnedKey);
  rt::warn(simulation.warnings, files);
  if (!call.run.seed) std::fputs(format("simulated with --seed {}\n", seed).c_str(), stderr);
  std::fwrite(simulation.json.data(), 1, simulation.json.size(), stdout);
  return 0;
}

std::vector<std::string_view> stageNames() {
  std::vector<std::string_view> names = passes::passNames();
  names.insert(names.begin(), {"ast", "ir"});
  names.insert(names.end(), {"llvm", "asm"});
  return names;
}

int emit(const Call& call, Compiler& compiler, std::vector<SourceFile>& /*files*/) {
  const Variant variant = variantOf(call, compiler.schema());
  std::string text;
  if (call.stage == "ast") {
    text = compiler.ast();
  } else if (call.stage == "llvm" || call.stage == "asm") {
    const std::unique_ptr<ir::Module> module = compiler.optimised(variant);
    const codegen::Text kind = call.stage == "llvm" ? codegen::Text::Llvm : codegen::Text::Assembly;
    onBigStack([&] { text = codegen::emitText(*module, {call.cpu, variant.vectorize}, kind); });
  } else {
    const auto module =
        call.stage == "ir" ? compiler.lowered(variant) : compiler.optimised(variant, call.stage);
    onBigStack([&] { text = ir::print(*module); });
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  return 0;
}

int explain(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  const Variant variant = variantOf(call, compiler.schema());
  const std::unique_ptr<ir::Module> source = compiler.lowered(variant);
  const std::unique_ptr<ir::Module> compiled = compiler.optimised(variant);
  std::string text;
  onBigStack([&] { text = listing(files, passes::explain(*source, *compiled, variant)); });
  std::fwrite(text.data(), 1, text.size(), stdout);
  return 0;
}

int check(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  const rt::DataOptions& data = call.run.data;
  const bool withData = !data.files.empty() || !data.assignments.empty() || !data.fixes.empty();
  if (withData || std::ranges::all_of(compiler.schema().inputs, &Schema::Input::hasDefault)) {
    JitModel model(compiler, call.run);
    const rt::Data read = rt::readData(compiler.schema(), data, files);
    rt::warn(rt::Debugger(model, read, call.run.correlation).ofModel(call.run.settings), files);
  } else {
    rt::warn(compiler.checks().warnings, files);
  }
  compiler.optimised(variantOf(call, compiler.schema()));
  std::printf("%s: no errors in the model%s\n", call.model.c_str(), withData ? " or its data" : "");
  return 0;
}

}  // namespace shoal::tool
