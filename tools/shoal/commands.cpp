#include "tools/shoal/commands.h"

#include <cstdio>

#include "ir/text.h"
#include "passes/explain.h"
#include "passes/pipeline.h"
#include "rt/cli/guard.h"
#include "rt/cli/run.h"
#include "rt/output/files.h"
#include "support/format.h"
#include "tools/shoal/listing.h"

namespace shoal::tool {
namespace {

// The variant that the call's method would ask for.
Variant variantOf(const Call& call) {
  Variant variant = call.run.settings.passes;
  if (call.run.settings.method == rt::Method::Enumerate) variant.form = Variant::Form::Enumerated;
  return variant;
}

std::vector<Variant> allVariants() {
  std::vector<Variant> all;
  for (const Variant::Form form : {Variant::Form::Population, Variant::Form::Enumerated}) {
    for (unsigned off = 0; off < 8; ++off)
      all.push_back({form, (off & 1) == 0, (off & 2) == 0, (off & 4) == 0});
  }
  return all;
}

}  // namespace

int run(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  JitModel model(compiler, call.libraries);
  return rt::run(model, call.run, call.words, call.frontendSeconds, files);
}

int build(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  std::vector<std::string> inputs = call.libraries;
  for (const SourceFile& file : files) inputs.push_back(file.path);
  rt::checkOutputs({&call.executable, 1}, inputs);

  std::map<std::string, std::unique_ptr<ir::Module>> modules;  // by their text
  std::vector<codegen::CompiledVariant> variants;
  std::optional<Variant::Form> failed;
  for (const Variant& variant : allVariants()) {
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
          {error.diagnostics.front().where, format("the executable will lack a method: {}", error.what())},
          files);
    }
  }
  onBigStack([&] {
    codegen::writeExecutable(variants, compiler.schema(), call.cpu, call.libraries, call.executable);
  });
  return 0;
}

std::vector<std::string_view> stageNames() {
  std::vector<std::string_view> names = passes::passNames();
  names.insert(names.begin(), {"ast", "ir"});
  names.insert(names.end(), {"llvm", "asm"});
  return names;
}

int emit(const Call& call, Compiler& compiler, std::vector<SourceFile>& /*files*/) {
  const Variant variant = variantOf(call);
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
  const Variant variant = variantOf(call);
  const std::unique_ptr<ir::Module> source = compiler.lowered(variant);
  const std::unique_ptr<ir::Module> compiled = compiler.optimised(variant);
  std::string text;
  onBigStack([&] { text = listing(files, passes::explain(*source, *compiled, variant)); });
  std::fwrite(text.data(), 1, text.size(), stdout);
  return 0;
}

int check(const Call& call, Compiler& compiler, std::vector<SourceFile>& files) {
  const rt::DataOptions& data = call.run.data;
  const bool withData = !data.files.empty() || !data.assignments.empty();
  if (withData) {
    for (const Diagnostic& warning : rt::readData(compiler.schema(), data, files).warnings)
      rt::warn(warning, files);
  }
  compiler.optimised(variantOf(call));
  std::printf("%s: no errors in the model%s\n", call.model.c_str(), withData ? " or its data" : "");
  return 0;
}

}  // namespace shoal::tool
