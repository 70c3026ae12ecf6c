#include "codegen/split.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <vector>

namespace shoal::codegen {
namespace {

constexpr size_t kVectorCost = 4;     // of translating an instruction, where a scalar one costs 1
constexpr size_t kWorthAPart = 2500;  // about 10 ms

size_t costOf(const llvm::Function& function) {
  size_t cost = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    cost += instruction.getType()->isVectorTy() ? kVectorCost : 1;
  return cost;
}

void share(llvm::GlobalValue& value, const std::string& prefix) {
  if (!value.hasLocalLinkage()) return;
  value.setName(prefix + "." + value.getName());
  value.setLinkage(llvm::GlobalValue::ExternalLinkage);
  value.setDSOLocal(false);  // the JIT may put the parts far apart
}

}  // namespace

size_t partsWorthMaking(const llvm::Module& module, size_t most) {
  size_t total = 0;
  size_t largest = 1;
  for (const llvm::Function& function : module) {
    const size_t cost = costOf(function);
    total += cost;
    largest = std::max(largest, cost);
  }
  return std::min(most,
                  1 + (total - std::min(total, largest) + largest / 2) / std::max(largest, kWorthAPart));
}

void keepPart(llvm::Module& module, size_t part, size_t parts, const std::string& prefix) {
  if (parts == 1) return;
  std::vector<std::pair<size_t, llvm::Function*>> functions;
  for (llvm::Function& function : module)
    if (!function.isDeclaration()) functions.emplace_back(costOf(function), &function);
  // The largest first, each to the part that has least.
  std::ranges::sort(functions, std::greater(),
                    [](const auto& each) { return std::pair(each.first, each.second->getName()); });
  std::vector<size_t> loads(parts);
  for (const auto& [cost, function] : functions) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += cost;
    share(*function, prefix);
    if (size_t(lightest - loads.begin()) != part) function->deleteBody();
  }
  // Each part has its own private constants. The first has the other data.
  for (llvm::GlobalVariable& data : module.globals()) {
    if (data.isDeclaration() || (data.isConstant() && data.hasPrivateLinkage())) continue;
    share(data, prefix);
    if (part != 0) data.setInitializer(nullptr);
  }
}

}  // namespace shoal::codegen
