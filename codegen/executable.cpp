// Links a model's variants with the runtime, through the system's C++ driver.
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <map>

#include "codegen/codegen.h"
#include "codegen/compile.h"
#include "codegen/externs.h"
#include "codegen/machine.h"
#include "rt/output/files.h"
#include "support/format.h"
#include "support/machine.h"

namespace shoal::codegen {
namespace {

namespace fs = std::filesystem;

void require(std::error_code failure, const std::string& path) {
  if (failure) throw Error({}, format("cannot write '{}': {}", path, failure.message()));
}

// lib/ in a build tree, and lib/shoal/ in an installation.
fs::path runtimeFolder() {
  const fs::path lib = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  for (const fs::path& folder : {lib / "shoal", lib})
    if (fs::exists(folder / "libshoal_rt.a")) return folder;
  throw Error({}, format("cannot find Shoal's runtime, libshoal_rt.a, in '{}'", lib.string()));
}

std::string findDriver() {
  llvm::ErrorOr<std::string> driver = llvm::sys::findProgramByName("c++");
  if (!driver) throw Error({}, "building an executable needs `c++` on the PATH", "install g++ or clang");
  return *driver;
}

void link(std::vector<std::string> command, const std::string& log) {
  const fs::path runtime = runtimeFolder();
  command.insert(command.end(), {runtime / "libshoal_rt.a", runtime / "libshoal_support.a"});
  command.insert(command.end(), {"-l:libboost_context.a", "-lmvec", "-lm", "-pthread", "-static-libstdc++",
                                 "-static-libgcc", "-Wl,--gc-sections"});
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  std::string reason;
  if (llvm::sys::ExecuteAndWait(command[0], arguments, std::nullopt, {"", log, log}, 0, 0, &reason) == 0)
    return;
  if (const auto said = llvm::MemoryBuffer::getFile(log)) reason += (*said)->getBuffer().rtrim();
  throw Error({}, format("linking with '{}' failed:\n{}", command[0], reason));
}

}  // namespace

std::vector<Diagnostic> writeExecutable(std::span<const CompiledVariant> variants, const Schema& schema,
                                        const Checks& checks, const std::string& cpu,
                                        const std::vector<std::string>& libraries, const std::string& path) {
  const Machine machine(cpu);
  const rt::Libraries loaded(libraries);
  rt::Image image{schema, checks, {}, machine.cpu(), machine.features(), loaded.paths()};
  for (const CompiledVariant& each : variants) addExterns(*each.module, image.externs);
  std::vector<Diagnostic> warnings;
  for (const rt::ExternFunction& function : image.externs) {
    if (libraries.empty() && !loaded.find(function.name.c_str())) {
      warnings.push_back({function.where, format("the executable will need --link for '{}'", function.name)});
    } else {
      loaded.require(function);
    }
  }
  std::error_code absent;
  if (fs::exists(path, absent) && !fs::is_regular_file(path, absent))
    throw Error({}, format("cannot write '{}': it is not a regular file", path));

  std::vector<std::string> programs, objects;
  std::map<std::pair<const ir::Module*, bool>, std::string> symbols;
  for (const auto& [variant, module] : variants) {
    std::string& symbol = symbols[{module, variant.vectorize}];
    if (symbol.empty()) {
      symbol = format("model.program{}", programs.size());
      std::ranges::move(compileProgram(*module, targetFor(variant, cpu, usableCpus()), symbol),
                        std::back_inserter(objects));
    }
    image.variants.push_back(variant);
    programs.push_back(symbol);
  }
  objects.push_back(compileMain(image, programs));

  const rt::HeldSignals held;
  // Beside the output, so that one rename puts it in place.
  llvm::SmallString<128> made;
  require(llvm::sys::fs::createUniqueDirectory((fs::absolute(path).parent_path() / ".shoal").string(), made),
          path);
  const fs::path folder = made.str().str();
  const auto cleanUp = llvm::make_scope_exit([&] { fs::remove_all(folder, absent); });

  std::vector<std::string> command{findDriver(), "-o", folder / "model"};
  const auto addObject = [&](const std::string& bytes) {
    std::error_code failure;
    llvm::raw_fd_ostream file(command.emplace_back(folder / format("{}.o", command.size())), failure);
    require(failure, path);
    file << bytes;
    file.close();
    failure = file.error();
    file.clear_error();
    require(failure, path);
  };

  for (const std::string& object : objects) addObject(object);
  link(std::move(command), folder / "log");

  std::error_code failure;
  fs::rename(folder / "model", path, failure);
  require(failure, path);
  return warnings;
}

}  // namespace shoal::codegen
