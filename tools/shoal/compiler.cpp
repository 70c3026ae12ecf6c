#include "tools/shoal/compiler.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "passes/diagnose.h"
#include "passes/parameters.h"
#include "passes/pipeline.h"
#include "passes/traits.h"
#include "support/machine.h"

namespace shoal::tool {

// A fiber rather than a thread, which would cost an arena of malloc's. Untouched pages take no memory.
void onBigStack(const std::function<void()>& work) {
  namespace context = boost::context;
  constexpr size_t kStackBytes = size_t{256} << 20;
  std::exception_ptr failure;
  const auto body = [&](context::fiber&& caller) {
    // LLVM is built without exceptions, so a bad_alloc that passed through it would corrupt the heap.
    const std::new_handler outer = std::set_new_handler([] {
      std::fputs("error: out of memory while compiling\n", stderr);
      std::_Exit(1);
    });
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    std::set_new_handler(outer);
    return std::move(caller);
  };
  context::fiber(std::allocator_arg, context::protected_fixedsize_stack(kStackBytes), body).resume();
  if (failure) std::rethrow_exception(failure);
}

Compiler::Compiler(const std::string& path, std::vector<SourceFile>& files) {
  onBigStack([&] {
    checked_ = frontend::check(path, files);
    first_ = checked_->lower(false);
    passes::classifyParameters(*first_);
    passes::noteTraits(*first_);
  });
  schema_ = first_->schema;
}

const Checks& Compiler::checks() {
  if (!checks_) onBigStack([&] { checks_ = passes::diagnose(first_ ? *first_ : *checked_->lower(false)); });
  return *checks_;
}

std::string Compiler::ast() const {
  std::string text;
  onBigStack([&] { text = checked_->printAst(); });
  return text;
}

std::unique_ptr<ir::Module> Compiler::lowered(const Variant& variant) {
  const bool enumerates = variant.form == Variant::Form::Enumerated;
  const bool scores = variant.hasAddresses() || variant.form == Variant::Form::Prior;
  const bool simulates = variant.form == Variant::Form::Simulated;
  if (first_ && !enumerates && !scores && !simulates) return std::move(first_);
  std::unique_ptr<ir::Module> module;
  onBigStack([&] { module = checked_->lower(enumerates, scores, simulates); });
  return module;
}

std::unique_ptr<ir::Module> Compiler::optimised(const Variant& variant, std::string_view last) {
  std::unique_ptr<ir::Module> module = lowered(variant);
  onBigStack([&] { passes::runPipeline(*module, variant, last); });
  return module;
}

const rt::Program& JitModel::program(const Variant& variant) {
  const rt::Program*& program = programs_[variant];
  if (program == nullptr) {
    const std::unique_ptr<ir::Module> module = compiler_.optimised(variant);
    onBigStack([&] {
      if (!jit_) jit_ = std::make_unique<codegen::Jit>(options_.libraries);
      program = &jit_->compile(
          *module, codegen::targetFor(variant, "native", options_.threads.value_or(usableCpus())));
    });
  }
  return *program;
}

}  // namespace shoal::tool
