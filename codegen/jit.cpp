// Links object files into this process, with ORC.
#include <dlfcn.h>
#include <llvm/ExecutionEngine/JITLink/EHFrameSupport.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <map>
#include <stdexcept>

#include "codegen/codegen.h"
#include "codegen/compile.h"
#include "codegen/externs.h"
#include "codegen/machine.h"
#include "support/format.h"

namespace shoal::codegen {
namespace {

namespace orc = llvm::orc;
using rt::Libraries;
using Pointers = std::map<std::string, void*>;  // to the `extern` functions, by their symbols

// Defines what an object file lacks from the libraries, or from the runtime in this program.
class Resolver : public orc::DefinitionGenerator {
 public:
  Resolver(const Libraries& libraries, Pointers& pointers) : libraries_(libraries), pointers_(pointers) {}

  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/, orc::JITDylib& code,
                            orc::JITDylibLookupFlags /*flags*/, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& symbol : wanted) {
      const std::string name = (*symbol.first).str();
      void* address = name.starts_with("shoal_") ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
      if (pointers_.contains(name)) address = static_cast<void*>(&pointers_[name]);
      if (!address) address = libraries_.find(name.c_str());
      if (address)
        found[symbol.first] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    return found.empty() ? llvm::Error::success() : code.define(orc::absoluteSymbols(std::move(found)));
  }

 private:
  const Libraries& libraries_;
  Pointers& pointers_;
};

}  // namespace

struct Jit::State {
  explicit State(const std::vector<std::string>& names) : libraries(names) {
    session.setErrorReporter([this](llvm::Error error) { faults += toString(std::move(error)) + "; "; });
    linker.addPlugin(std::make_unique<orc::EHFrameRegistrationPlugin>(
        session, std::make_unique<llvm::jitlink::InProcessEHFrameRegistrar>()));
    code.addGenerator(std::make_unique<Resolver>(libraries, pointers));
  }
  ~State() { llvm::consumeError(session.endSession()); }

  Libraries libraries;
  Pointers pointers;
  orc::ExecutionSession session{llvm::cantFail(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer linker{session};
  orc::JITDylib& code = session.createBareJITDylib("model");
  std::string faults;
  int programs = 0;
};

Jit::Jit(const std::vector<std::string>& libraries) : state_(std::make_unique<State>(libraries)) {}

Jit::~Jit() = default;

const rt::Program& Jit::compile(const ir::Module& module, const Target& target) {
  std::vector<rt::ExternFunction> externs;
  addExterns(module, externs);
  for (const rt::ExternFunction& function : externs)
    state_->pointers[pointerToExtern(function.name)] = state_->libraries.require(function);
  const Machine machine(target.cpu);
  if (const std::string_view missing = rt::missingFeature(machine.features()); !missing.empty())
    throw Error(
        {}, format("code for the CPU '{}' cannot run on this machine, which lacks {}", target.cpu, missing));
  const std::string symbol = format("model.program{}", state_->programs++);
  for (const std::string& object : compileProgram(module, target, symbol))
    llvm::cantFail(state_->linker.add(state_->code, llvm::MemoryBuffer::getMemBufferCopy(object)));
  llvm::Expected<orc::ExecutorSymbolDef> program = state_->session.lookup({&state_->code}, symbol);
  if (!program)
    throw std::runtime_error("cannot link the model: " + state_->faults + toString(program.takeError()));
  return *program->getAddress().toPtr<const rt::Program*>();
}

}  // namespace shoal::codegen
