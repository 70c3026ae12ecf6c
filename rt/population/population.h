// A population of particles that runs host functions, one sweep after another. It holds the queue, the
// columns and the weights, and decides at each checkpoint whether to resample. Methods drive it through
// `sweep`, and compiled code through rt/abi.h. Once it is warm, launches and checkpoints allocate nothing.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "rt/inference.h"
#include "rt/population/columns.h"
#include "rt/population/harshness.h"
#include "rt/population/interrupt.h"
#include "rt/population/particle.h"
#include "rt/population/queue.h"
#include "rt/population/weights.h"
#include "rt/population/workers.h"

namespace shoal::rt {

constexpr int64_t kMostParticles = int64_t{1} << 30;

class Conditioning;

struct SweepPlan {
  Origin origin;
  bool resamples = true;
  bool keepsGenealogy = false;  // for Draws::splits
  bool watchesWeights = false;  // for `harshest`
  std::function<void(const Step&)> step;
  std::function<void(size_t track, const Draws&)> track;
  Progress* progress = nullptr;  // polled at each checkpoint
  int64_t repeat = 0;            // which of the independent sweeps; each solves its uniform queries anew
  Conditioning* conditioning = nullptr;  // for the Conditional form
};

class Population {
 public:
  // Without `workers` it runs on the caller's thread alone.
  Population(const Program& program, uint32_t particles, Workers* workers = nullptr);

  // Runs a host function, and says whether some particle survived. If so, `conclude` is called first, and may
  // read the function's results. After an exception the population can only be destroyed.
  bool sweep(const SweepPlan& plan, Entry entry, const Word* arguments, size_t results,
             const std::function<void(std::span<Object* const> results)>& conclude);

  // The observation that ended the last particle of the last sweep.
  int64_t deathSite() const { return deathSite_; }
  double harshest() const { return std::min(host_.harshest, harshness_.value()); }  // of the last sweep

  // ---- For `conclude` ----

  uint32_t particles() const { return blocks_.particles(); }
  // A sweep that launched no kernel has one distinct particle, and nothing of size N was made for it.
  uint32_t distinctParticles() const { return launches_ > 0 ? particles() : 1; }
  double logEvidence() const;
  double logShare(uint32_t slot) const;  // of the whole weight
  uint32_t select(double uniform) const {
    return launches_ > 0 ? weights_->select(uniform) : 0;
  }  // by weight
  Draws draws(std::span<Object* const> leaves);

  // ---- For compiled code ----

  bool isHost(const Lane* lane) const { return lane == &host_; }
  Columns& columns() { return columns_; }
  void launch(const Kernel& kernel, Word* words);
  void checkpoint(int64_t site);
  bool any(StoredColumn* flags);
  void track(size_t track, std::span<Object* const> leaves);
  void openVariable(size_t variable);
  bool survives();  // runs the queue to find out
  int64_t repeat() const { return plan_->repeat; }
  Conditioning* conditioning() const { return plan_->conditioning; }
  bool beginRehearsal();  // whether there is one
  void endRehearsal(bool completed);

 private:
  enum class Sums : bool { NotNeeded, Needed };

  struct Totals {
    double ess, logMean;
  };
  struct Rehearsal {  // what its end restores
    double hostWeight;
    Totals sums;
    bool checkpointIsDue;
  };

  void start(const SweepPlan& plan);
  void runHost(Entry entry, const Word* arguments);
  void finish();
  void createParticles();
  Word inputFor(Argument kind, Word input);
  void prepareColumnsIn(Object* reference, int& budget);
  void limitHostRecursion();
  void flush(Sums sums);
  bool retains() const;
  void resample(std::optional<uint32_t> retainedParent);
  void pointAtVariables();
  void report(int64_t site, bool resampled);
  bool dead() const;

  const Program& program_;
  Blocks blocks_;
  Workers alone_{1};
  Workers& workers_;
  Workers::Pace flushPace_, resamplingPace_;
  Queue queue_;
  Columns columns_;
  std::optional<Weights> weights_, spareWeights_;
  std::vector<Findings> findings_;  // of each block
  LoneParticle host_;
  std::vector<StoredColumn*> variables_;
  std::vector<Word*> variableData_;
  Buffer<uint32_t> splits_, spareSplits_;
  std::vector<Word> results_, arguments_;
  std::vector<Handle> consumed_;  // by the launch being queued

  // The state of one sweep.
  const SweepPlan* plan_ = nullptr;
  const char* hostFrame_ = nullptr;
  uint64_t launches_ = 0;
  uint32_t resamplings_ = 0;
  double resampledEvidence_ = 0;  // the log evidence that resampling has taken out of the weights
  Totals lastSums_{};
  Harshness harshness_;
  std::optional<Rehearsal> rehearsal_;
  double reportedEvidence_ = 0;
  double reportedHostWeight_ = 0;
  int64_t firstLiving_ = 0;
  std::pair<uint64_t, int64_t> lastDeath_;
  int64_t deathSite_ = 0;
  bool weightsAreReset_ = false;  // though the next flush has yet to write them
  bool weighing_ = false;         // a queued kernel does
  bool sumsAreCurrent_ = false;
  bool checkpointIsDue_ = false;
  bool extinct_ = false;
  bool consistent_ = true;  // false while an exception would leave the queue or the counts half done
};

}  // namespace shoal::rt
