// Turns a module that has been through the passes into machine code: in memory, as text, or as an executable.
//
// Everything here throws shoal::Error for a fault of the user's: an unknown CPU, a library that does not
// load, an `extern` function that nothing defines, an output that cannot be written.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/ir.h"
#include "rt/abi.h"
#include "support/checks.h"
#include "support/schema.h"
#include "support/variant.h"

namespace shoal::codegen {

// Which functions are translated with few of LLVM's optimisations, in two thirds of the time.
enum class Haste : uint8_t { Nowhere, WhereCold, Everywhere };

struct Target {
  std::string cpu = "native";  // or any x86-64 name that LLVM knows, such as "x86-64-v3"
  bool vectorize = true;       // otherwise every kernel runs at width 1
  int threads = 1;             // that may translate it
  Haste haste = Haste::WhereCold;
};

// A probe runs once.
inline Target targetFor(const Variant& variant, std::string cpu, int threads) {
  return {std::move(cpu), variant.vectorize, threads, variant.probes ? Haste::Everywhere : Haste::WhereCold};
}

bool isKnownCpu(const std::string& cpu);
// Whether this machine has every instruction that code for `cpu` may use.
bool canRun(const std::string& cpu);

// Compiles into this process, and owns the code.
class Jit {
 public:
  // `libraries` are the shared libraries that define `extern` functions, besides the C library.
  explicit Jit(const std::vector<std::string>& libraries = {});
  ~Jit();
  Jit(const Jit&) = delete;
  Jit& operator=(const Jit&) = delete;

  // The program lives as long as the Jit, and does not refer to the module.
  const rt::Program& compile(const ir::Module& module, const Target& target = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

enum class Text : uint8_t { Llvm, Assembly };

// The optimised code.
std::string emitText(const ir::Module& module, const Target& target, Text text);

struct CompiledVariant {
  Variant variant;           // its `vectorize` chooses the width
  const ir::Module* module;  // variants that share a module and a width share their code
};

// Links the variants with the runtime. The file at `path` appears whole or not at all.
// Returns a warning for each `extern` function that is left for the executable's --link.
std::vector<Diagnostic> writeExecutable(std::span<const CompiledVariant> variants, const Schema& schema,
                                        const Checks& checks, const std::string& cpu,
                                        const std::vector<std::string>& libraries, const std::string& path);

}  // namespace shoal::codegen
