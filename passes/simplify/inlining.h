// Which calls are inlined. The limits keep a model's code linear in the size of its source.
#pragma once

#include <unordered_map>

#include "ir/ir.h"

namespace shoal::passes {

// Needs Function::recursive to be set.
class InliningPolicy {
 public:
  explicit InliningPolicy(const ir::Module& module);

  // `emitted` is how large the caller has grown so far.
  bool inlines(const ir::Function& callee, const ir::Values& arguments, size_t emitted);
  // Roughly how many operations the region comes to once its calls and draws are inlined.
  size_t cost(const ir::Region& region);

 private:
  bool pays(const ir::Function& callee);
  size_t cost(const ir::Function& function);

  std::unordered_map<const ir::Function*, size_t> uses_;
  std::unordered_map<const ir::Function*, size_t> costs_;
};

}  // namespace shoal::passes
