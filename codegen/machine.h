// The CPU that code is generated for, and LLVM's path from IR to its instructions.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
class TargetMachine;
}  // namespace llvm

namespace shoal::codegen {

// What the generator needs to know of an instruction set.
struct Isa {
  unsigned vectorLanes = 2;    // words in one register
  unsigned gangLanes = 4;      // particles in one gang
  char mathLetter = 'b';       // in the names of libmvec's functions
  bool maskRegisters = false;  // AVX-512, which also converts between ints and reals in vectors
  bool rounds = false;         // SSE4.1
};

// Has the function translated with few of LLVM's optimisations.
void hasten(llvm::Function& function);

class Machine {
 public:
  explicit Machine(const std::string& cpu);
  ~Machine();

  const std::string& cpu() const { return cpu_; }
  const std::vector<std::string>& features() const { return features_; }
  const Isa& isa() const { return isa_; }

  void configure(llvm::Module& module) const;
  void optimize(llvm::Module& module) const;
  std::string object(llvm::Module& module) const { return translate(module, false); }
  std::string assembly(llvm::Module& module) const { return translate(module, true); }

 private:
  std::string translate(llvm::Module& module, bool asText) const;

  std::string cpu_;
  std::vector<std::string> features_;
  Isa isa_;
  std::unique_ptr<llvm::TargetMachine> target_;
};

}  // namespace shoal::codegen
