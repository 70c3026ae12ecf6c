// Where compiled code looks whether the run is to stop: in each recursion, and in each loop that may be long.
#include "codegen/emitter.h"
#include "ir/structure.h"
#include "rt/faults/escape.h"

namespace shoal::codegen {
namespace {

using ir::Code;

constexpr int64_t kMostBriefSteps = 10'000;

// The runtime looks between blocks of particles, so one pass over an array needs no look of its own. Nor does
// an innermost loop of the library, which is such a pass or a sampler's.
bool isBrief(const ir::Op& loop) {
  bool nests = false;
  ir::walk(loop.regions[0], [&](const ir::Op* op) {
    nests |= op->code == Code::Loop || op->code == Code::Extern || op->callee != nullptr;
  });
  if (nests || !loop.where) return !nests;
  const std::optional<ir::CountedLoop> counted = ir::asCounted(loop);
  if (!counted) return false;
  const std::optional<int64_t> from = ir::constantOf(counted->from), bound = ir::constantOf(counted->bound);
  return from && *from >= 0 &&
         (bound ? *bound <= kMostBriefSteps : ir::definedBy(counted->bound, Code::Length) != nullptr);
}

}  // namespace

// The load is volatile and not atomic, since LLVM moves nothing across an atomic one.
void Emitter::poll() {
  llvm::LoadInst* stops =
      out_.CreateLoad(out_.getInt8Ty(), laneField(offsetof(rt::Lane, stop), out_.pointer), true);
  out_.tag(stops, Memory::Stop);
  out_.rarely(out_.CreateIsNotNull(stops), {}, [&] {
    endWith(SHOAL_RUNTIME(out_, shoal_interrupt, lane_));
    return Regs{};
  });
}

void Emitter::pollIn(const ir::Op& loop) {
  if (!isBrief(loop)) poll();
}

}  // namespace shoal::codegen
