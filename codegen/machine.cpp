#include "codegen/machine.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "codegen/codegen.h"
#include "rt/built/image.h"
#include "support/format.h"

namespace shoal::codegen {
namespace {

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";
// In instructions. Hoisting from a loop this long only fills the stack, and takes time that grows as its
// square.
constexpr unsigned kLargestOptimized = 6000;

constexpr const char* kHasty = "shoal-hasty";

const llvm::Target& x86() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    // LLVM would abort. The command reports a termination, and exits with status 1.
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { std::terminate(); });
    // Otherwise a long kernel with many slow paths spends most of its time in splitting live ranges.
    llvm::cl::getRegisteredOptions()["grow-region-complexity-budget"]->addOccurrence(0, "", "300");
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  std::string ignored;
  return *llvm::TargetRegistry::lookupTarget(kTriple, ignored);
}

// A virtual machine may lack instructions that its CPU's name implies, so "native" says each one.
llvm::StringMap<bool> featuresOf(const std::string& cpu) {
  if (cpu == "native") return llvm::sys::getHostCPUFeatures();
  llvm::SmallVector<llvm::StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  llvm::StringMap<bool> features;
  for (const llvm::StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, features);
  }
  return features;
}

// A gang is two registers. On AVX2 one is slower by a tenth; four gain a tenth, but take half as long again
// to compile, and idle more lanes where control diverges.
Isa isaOf(const llvm::StringMap<bool>& features) {
  if (features.lookup("avx512f") && features.lookup("avx512dq")) return {8, 16, 'e', true, true};
  if (features.lookup("avx2")) return {4, 8, 'd', false, true};
  return {2, 4, 'b', false, features.lookup("sse4.1")};
}

}  // namespace

void hasten(llvm::Function& function) { function.addFnAttr(kHasty); }

bool isKnownCpu(const std::string& cpu) {
  return cpu == "native" || llvm::X86::parseArchX86(cpu, true) != llvm::X86::CK_None;
}

bool canRun(const std::string& cpu) { return rt::missingFeature(Machine(cpu).features()).empty(); }

Machine::Machine(const std::string& cpu) : cpu_(cpu == "native" ? llvm::sys::getHostCPUName().str() : cpu) {
  if (!isKnownCpu(cpu))
    throw Error({}, format("unknown CPU '{}'", cpu), "try native, x86-64, x86-64-v2, x86-64-v3 or x86-64-v4");
  const llvm::StringMap<bool> features = featuresOf(cpu);
  isa_ = isaOf(features);
  std::string switches;
  for (const auto& [name, present] : features) {
    if (present) features_.push_back(name.str());
    if (cpu == "native") switches += (present ? ",+" : ",-") + name.str();
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;  // so that every width rounds alike
  target_.reset(x86().createTargetMachine(kTriple, cpu_, llvm::StringRef(switches).ltrim(','), options,
                                          llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                          llvm::CodeGenOptLevel::Default));
}

Machine::~Machine() = default;

void Machine::configure(llvm::Module& module) const {
  module.setTargetTriple(kTriple);
  module.setDataLayout(target_->createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);
}

// The passes on Shoal's own IR have inlined and hoisted already, so this only tidies what the generator
// wrote. InstCombine is left out: it turns `0 < x && x < inf`, which guards every draw, into a dozen integer
// operations.
void Machine::optimize(llvm::Module& module) const {
  if (std::getenv("SHOAL_VERIFY")) {
    std::string faults;
    llvm::raw_string_ostream stream(faults);
    if (llvm::verifyModule(module, &stream)) throw std::logic_error("generated invalid code: " + faults);
  }
  llvm::legacy::FunctionPassManager tidy(&module);
  llvm::legacy::FunctionPassManager hoist(&module);
  for (llvm::legacy::FunctionPassManager* passes : {&tidy, &hoist}) {
    passes->add(llvm::createTargetTransformInfoWrapperPass(target_->getTargetIRAnalysis()));
    passes->add(llvm::createTypeBasedAAWrapperPass());
  }
  tidy.add(llvm::createPromoteMemoryToRegisterPass());
  tidy.add(llvm::createCFGSimplificationPass());
  tidy.add(llvm::createEarlyCSEPass(true));
  tidy.add(llvm::createDeadCodeEliminationPass());
  tidy.add(llvm::createCFGSimplificationPass());
  hoist.add(llvm::createLICMPass());
  tidy.doInitialization();
  hoist.doInitialization();
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    tidy.run(function);
    const bool isLong = function.getInstructionCount() > kLargestOptimized;
    if (!isLong) hoist.run(function);
    if (isLong || function.hasFnAttribute(kHasty)) {
      function.addFnAttr(llvm::Attribute::NoInline);
      function.addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
}

std::string Machine::translate(llvm::Module& module, bool asText) const {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  target_->addPassesToEmitFile(
      passes, stream, nullptr,
      asText ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(bytes);
}

}  // namespace shoal::codegen
