#include "rt/population/queue.h"

#include <algorithm>

#include "rt/heap/errors.h"
#include "rt/heap/memory.h"

namespace shoal::rt {
namespace {

struct Runner {
  Particle& lane;
  Block block;
  const Word* arguments;
  Ancestors& ancestors;
  Harshness* harshness;
  Findings findings;

  // The objects of a large population are scattered beyond the cache, and a kernel would wait for each in
  // turn.
  void prefetchObjects(const Queue::Launch& launch) const {
    for (uint32_t i = 0; i < launch.kernel->inputs; ++i) {
      const Argument kind = launch.kernel->kinds[i];
      if (kind != Argument::Objects && kind != Argument::OwnedObjects) continue;
      for (const Word& word :
           std::span(arguments[launch.firstArgument + 1 + i].words + block.begin, block.size()))
        for (const size_t offset : {size_t{0}, kCacheLine})
          __builtin_prefetch(reinterpret_cast<const void*>(word.integer + offset), 0, 2);
    }
  }

  void operator()(const Queue::Launch& launch) {
    if (block.size() == kLargestBlock) prefetchObjects(launch);
    lane.site = launch.site;
    lane.death = 0;
    const auto run = [&] {
      launch.kernel->run(&lane, arguments + launch.firstArgument, block.begin, block.end);
    };
    if (harshness && launch.kernel->flags & Kernel::kWeighs) {
      harshness->watch({lane.logWeights + block.begin, block.size()}, run);
    } else {
      run();
    }
    if (lane.death != 0) findings.lastDeath = {launch.number, lane.death};
  }

  void operator()(const Queue::Fill& fill) const {
    std::fill_n(&fill.to[block.begin].integer, block.paddedSize(), int64_t{fill.value.integer});
  }

  void operator()(const Queue::Gather& gather) { ancestors.gather(gather.runs, gather.from, gather.to); }
  void operator()(const Queue::Split& split) { ancestors.split(split.runs, split.splitting); }

  void operator()(const Queue::Clone& clone) const {
    std::copy_n(clone.from + block.begin, block.paddedSize(), clone.to + block.begin);
    for (const Word& word : std::span(clone.to + block.begin, block.size())) retain(word.object);
  }

  void operator()(const Queue::Release& step) const {
    for (const Word& word : std::span(step.references + block.begin, block.size())) release(word.object);
  }

  void operator()(const Queue::Any& any) {
    for (uint32_t i = block.begin; i < block.end && !findings.any; ++i)
      findings.any = lane.logWeights[i] != kDead && any.flags[i].integer != 0;
  }
};

}  // namespace

Findings Queue::run(Particle& lane, Block block, Harshness* harshness) const {
  Ancestors ancestors(block);
  Runner runner{lane, block, arguments_.data(), ancestors, harshness};
  try {
    for (const Step& step : steps_) std::visit(runner, step);
  } catch (...) {
    rethrowAt(&lane);
  }
  return runner.findings;
}

}  // namespace shoal::rt
