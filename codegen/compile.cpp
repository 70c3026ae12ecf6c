#include "codegen/compile.h"

#include <optional>

#include "codegen/externs.h"
#include "codegen/split.h"
#include "codegen/unit.h"
#include "codegen/writer.h"
#include "rt/population/workers.h"

namespace shoal::codegen {
namespace {

// Nothing of LLVM's here may be shared between threads.
struct Workspace {
  explicit Workspace(const std::string& cpu) : machine(cpu) {
    context.setDiscardValueNames(true);
    machine.configure(module);
  }

  Workspace(const ir::Module& source, const Target& target, const std::string& symbol)
      : Workspace(target.cpu) {
    Unit(source, module, machine.isa(), target).emitProgram(symbol);
  }

  const Machine machine;
  llvm::LLVMContext context;
  llvm::Module module{"model", context};
};

}  // namespace

// Emitting takes little time beside translating, so each thread emits the whole and keeps its part.
std::vector<std::string> compileProgram(const ir::Module& module, const Target& target,
                                        const std::string& symbol) {
  Workspace first(module, target, symbol);
  std::vector<std::string> objects(partsWorthMaking(first.module, target.threads));
  rt::Workers(int(objects.size())).forEachLong(objects.size(), [&](size_t part) {
    std::optional<Workspace> own;
    Workspace& work = part == 0 ? first : own.emplace(module, target, symbol);
    keepPart(work.module, part, objects.size(), symbol);
    work.machine.optimize(work.module);
    objects[part] = work.machine.object(work.module);
  });
  return objects;
}

std::string emitText(const ir::Module& module, const Target& target, Text text) {
  Workspace work(module, target, "model.program");
  work.machine.optimize(work.module);
  if (text == Text::Assembly) return work.machine.assembly(work.module);
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  work.module.print(stream, nullptr);
  return printed;
}

std::string compileMain(const rt::Image& image, const std::vector<std::string>& programs) {
  Workspace work("x86-64");  // it runs before the check of the CPU
  llvm::Type* status = llvm::Type::getInt32Ty(work.context);
  llvm::Type* pointer = llvm::PointerType::get(work.context, 0);
  llvm::Function* main = llvm::Function::Create(llvm::FunctionType::get(status, {status, pointer}, false),
                                                llvm::GlobalValue::ExternalLinkage, "main", work.module);
  Writer out(main);
  const auto tableOf = [&](const std::vector<std::string>& symbols) {
    Reg table = Scratch().words(out, symbols.size() + 1);
    for (size_t i = 0; i < symbols.size(); ++i)
      out.store(work.module.getOrInsertGlobal(symbols[i], pointer), out.word(table, i), Memory::Stack);
    return table;
  };
  std::vector<std::string> pointers;
  for (const rt::ExternFunction& function : image.externs) {
    llvm::Constant* variable =
        work.module.getOrInsertGlobal(pointers.emplace_back(pointerToExtern(function.name)), pointer);
    llvm::cast<llvm::GlobalVariable>(variable)->setInitializer(llvm::Constant::getNullValue(pointer));
  }
  Reg bytes = out.CreateGlobalString(rt::serialize(image), "model.image");
  out.CreateRet(out.callC("shoalBuiltMain", status,
                          {main->getArg(0), main->getArg(1), bytes, tableOf(programs), tableOf(pointers)}));
  return work.machine.object(work.module);
}

}  // namespace shoal::codegen
