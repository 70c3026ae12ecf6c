// Work on whole columns that has been asked for and not yet done: kernels, and the runtime's own steps
// between them. The whole queue runs on one block after another, so a step sees its own block of earlier
// steps' results.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "rt/population/ancestors.h"
#include "rt/population/block.h"
#include "rt/population/harshness.h"
#include "rt/population/particle.h"

namespace shoal::rt {

// What the steps found in one block.
struct Findings {
  bool any = false;
  std::pair<uint64_t, int64_t> lastDeath;  // the launch's number, and the site
};

class Queue {
 public:
  struct Launch {
    const Kernel* kernel;
    size_t firstArgument;
    uint64_t number;
    int64_t site;  // the host's
  };
  struct Fill {
    Word* to;
    Word value;
  };
  struct Gather {  // the one step that reads other blocks, so `from` is complete and stays untouched
    Runs runs;
    const Word* from;
    Word* to;
  };
  struct Split {
    Runs runs;
    Splitting splitting;
  };
  struct Clone {  // of references
    const Word* from;
    Word* to;
  };
  struct Release {
    Word* references;
  };
  struct Any {
    const Word* flags;
  };
  using Step = std::variant<Launch, Fill, Gather, Split, Clone, Release, Any>;

  void push(const Step& step) { steps_.push_back(step); }
  void pushLaunch(const Kernel* kernel, std::span<const Word> arguments, uint64_t number, int64_t site) {
    arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
    push(Launch{kernel, arguments_.size() - arguments.size(), number, site});
  }

  bool empty() const { return steps_.empty(); }
  bool full() const { return steps_.size() >= kLongest; }
  void clear() {
    steps_.clear();
    arguments_.clear();
  }

  // `harshness` watches the launches that weigh, if it is given.
  Findings run(Particle& lane, Block block, Harshness* harshness) const;

 private:
  static constexpr size_t kLongest = 256;

  std::vector<Step> steps_;
  std::vector<Word> arguments_;
};

}  // namespace shoal::rt
