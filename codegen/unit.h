// One IR module on its way into an LLVM module: the functions at the widths at which they are called, and the
// constants and tables that describe them to the runtime.
#pragma once

#include <llvm/IR/Module.h>

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "codegen/machine.h"
#include "codegen/reach.h"
#include "codegen/stages.h"
#include "ir/ir.h"
#include "rt/abi.h"

namespace shoal::codegen {

// Where the leaves of an array's element or a sum's case are stored.
struct Layout {
  explicit Layout(const ir::Types& leaves);

  std::vector<uint32_t> positions;
  uint32_t words;
  uint32_t references = 0;
};

class Unit {
 public:
  Unit(const ir::Module& source, llvm::Module& module, const Isa& isa, const Target& target);

  // Emits all that the model reaches, and its rt::Program under this name.
  llvm::GlobalVariable* emitProgram(const std::string& name);

  const Isa& isa() const { return isa_; }
  const Reach& reach() const { return reach_; }

  llvm::Type* elementType(ir::Type type) const;
  llvm::Type* typeIn(const ir::Function& function, bool vector, ir::Type type, ir::Shape shape) const;

  // A function takes the Lane and then its parameters, and returns its results as a struct. For a gang, the
  // address of the streams and weights, the first slot and the mask come in between.
  llvm::Function* function(const ir::Function& function, bool vector);
  llvm::Function* entry(const ir::Function& function);   // an rt::Entry
  llvm::Constant* kernel(const ir::Function& function);  // an rt::Kernel
  llvm::Constant* query(const ir::Op& infer);            // an rt::Query
  // It takes the kernel's Lane, arguments and first slot, and then the memory of its stages.
  llvm::Function* stage(const ir::Function& function, const Stages* stages);

  llvm::Constant* globals() const { return globals_; }
  llvm::Constant* string(const std::string& text);  // an immortal object
  llvm::Constant* emptyCase(uint32_t tag);          // likewise
  llvm::Constant* record(llvm::ArrayRef<llvm::Constant*> fields);

 private:
  struct Pending {
    const ir::Function* source;
    llvm::Function* function;
    bool vector;
    const Stages* stages = nullptr;
  };

  llvm::Function* define(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters);
  llvm::Function* forRuntime(const ir::Function& source, llvm::Function* code);
  llvm::GlobalVariable* constant(llvm::Constant* value);

  llvm::Constant* cString(const std::string& text);
  llvm::Constant* number(unsigned bits, uint64_t value) const;
  llvm::Constant* kinds(const std::vector<rt::Argument>& kinds);
  llvm::Constant* object(rt::ObjectKind kind, uint32_t size, const std::string& payload);

  const ir::Module& source_;
  llvm::Module& module_;
  llvm::LLVMContext& context_;
  const Isa& isa_;
  bool vectorize_;
  Haste haste_;
  Reach reach_;
  llvm::GlobalVariable* globals_;
  std::vector<Pending> pending_;
  std::deque<Stages> stages_;
  std::map<std::pair<const ir::Function*, bool>, llvm::Function*> functions_;
  std::map<const ir::Function*, llvm::Function*> entries_;
  std::map<const ir::Function*, llvm::Constant*> kernels_;
  std::map<llvm::Constant*, llvm::GlobalVariable*> constants_;
};

}  // namespace shoal::codegen
