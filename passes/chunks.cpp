#include "passes/chunks.h"

#include <utility>

#include "passes/outline.h"

namespace shoal::passes {

using namespace ir;

namespace {

// In operations.
constexpr size_t kLongFunction = 1200;
constexpr size_t kChunk = 300;

void cut(Outliner& outliner, const Function& function, Region& region) {
  Ops pending;
  size_t size = 0;
  const auto flush = [&] {
    if (std::exchange(size, 0) < kChunk / 4) {
      region.ops.insert(region.ops.end(), pending.begin(), pending.end());
    } else {
      Function* chunk = outliner.outline(pending, region, Code::Call, "chunk");
      chunk->role = function.role;
      if (function.role == Function::Role::Lane)
        chunk->resultShapes.assign(chunk->results.size(), Shape::Varying);
    }
    pending.clear();
  };
  for (Op* op : std::exchange(region.ops, {})) {
    size_t own = 0;
    walk(op, [&](const Op*) { ++own; });
    if (op->results.size() == 1 && isLiteral(op->result())) {
      region.ops.push_back(op);  // each chunk has its own copy
    } else if (own > kChunk || op->has(kEnds) || !escapesOf(op).empty()) {
      flush();
      if (own > kChunk)
        for (Region& nested : op->regions) cut(outliner, function, nested);
      region.ops.push_back(op);
    } else {
      pending.push_back(op);
      if ((size += own) >= kChunk) flush();
    }
  }
}

}  // namespace

void cutIntoChunks(Module& module) {
  for (Function* function : std::vector(module.functions)) {
    const bool alone =
        function->role == Function::Role::Host || function == module.model || function == module.init;
    if (!alone || function->recursive || sizeOf(function->body) < kLongFunction) continue;
    Outliner outliner(module, *function);
    cut(outliner, *function, function->body);
  }
}

}  // namespace shoal::passes
