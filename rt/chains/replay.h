// Runs the Replay variant of a model: one particle that reuses the draws of a trace, and scores them anew.
#pragma once

#include "rt/chains/job.h"
#include "rt/chains/row.h"
#include "rt/chains/trace.h"

namespace shoal::rt {

struct ReplayPlan {
  const Trace* source = nullptr;
  bool drawsMissing = true;  // else an address that the source lacks ends the run with weight zero
  // The source's draws from `redrawFrom` up to `redrawTo` are made anew instead.
  size_t redrawFrom = 0;
  size_t redrawTo = 0;
  size_t replaced = Trace::kAbsent;  // a continuous draw of the source that takes `replacement` instead
  Word replacement{};
  bool shifted = false;  // any of the source's continuous draws may have been moved already
  size_t trusted = 0;    // so many of the first draws are known to be possible, whatever their density
  size_t kept = 0;       // and so many of the first keep the density that they have in the source
};

struct ReplayResult {
  double logWeight;      // of the observations; -inf if the run died, and the rest then mean nothing
  double reusedDensity;  // the log density now of the draws that were reused or replaced
  double formerDensity;  // and the sum of their `logDensity` in the source
  double freshDensity;   // of those made anew
  double keptDensity;    // of those that were not scored again
  size_t passed;         // the observations that it survived, which is known even if it died
};

class Replay {
 public:
  explicit Replay(const Program& program) : program_(program), particle_(program) {}

  // `trace` receives the run's draws in order, with their densities, and `row` what it returns.
  ReplayResult run(const Origin& origin, const ReplayPlan& plan, Trace& trace, Row& row);
  int64_t deathSite() const { return particle_.death; }
  double harshest() const { return particle_.harshest; }

  // ---- For compiled code: `begin`, then `reusedLeaf` or else `freshLeaf` for each leaf, and then `end` ----

  enum Answer : int64_t { kDraw, kReuse, kKeep /* reuse it, and leave out `end` */ };
  Answer begin(uint64_t address, bool continuous, bool parameter);
  Word reusedLeaf(bool isReference);
  void freshLeaf(Word word, bool isReference) { trace_->addLeaf(word, isReference); }
  bool end(double logDensity);  // whether the run goes on
  void pass() { ++result_.passed; }

 private:
  const Program& program_;
  LoneParticle particle_;
  const ReplayPlan* plan_ = nullptr;
  Trace* trace_ = nullptr;
  ReplayResult result_{};
  size_t found_ = Trace::kAbsent;  // in the source: the draw under way
  bool fresh_ = false;
  size_t hint_ = 0;
  const Word* leaf_ = nullptr;  // the next to reuse
};

}  // namespace shoal::rt
