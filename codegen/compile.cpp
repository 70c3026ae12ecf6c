#include "codegen/compile.h"

#include "codegen/codegen.h"
#include "codegen/externs.h"
#include "codegen/unit.h"
#include "codegen/writer.h"

namespace shoal::codegen {
namespace {

struct Workspace {
  explicit Workspace(const Machine& machine) {
    context.setDiscardValueNames(true);
    machine.configure(module);
  }

  Workspace(const Machine& machine, const ir::Module& source, bool vectorize, const std::string& symbol)
      : Workspace(machine) {
    Unit(source, module, machine.isa(), vectorize).emitProgram(symbol);
    machine.optimize(module);
  }

  llvm::LLVMContext context;
  llvm::Module module{"model", context};
};

}  // namespace

std::string compileProgram(const ir::Module& module, const Machine& machine, bool vectorize,
                           const std::string& symbol) {
  Workspace work(machine, module, vectorize, symbol);
  return machine.object(work.module);
}

std::string emitText(const ir::Module& module, const Target& target, Text text) {
  const Machine machine(target.cpu);
  Workspace work(machine, module, target.vectorize, "model.program");
  if (text == Text::Assembly) return machine.assembly(work.module);
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  work.module.print(stream, nullptr);
  return printed;
}

std::string compileMain(const rt::Image& image, const std::vector<std::string>& programs) {
  const Machine machine("x86-64");  // it runs before the check of the CPU
  Workspace work(machine);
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
  return machine.object(work.module);
}

}  // namespace shoal::codegen
