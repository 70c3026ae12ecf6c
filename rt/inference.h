// What is asked of an inference method, and what it gives back. Nothing here refers to a population, so
// summaries and output files are the same for every method.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rt/abi.h"
#include "rt/model.h"

namespace shoal::rt {

enum class Method : uint8_t { Auto, Smc, Importance, Enumerate, Pimh, Pmmh, Lmh, Pg, Pgas, Ipmcmc };

inline bool runsChains(Method method) { return method >= Method::Pimh; }

// For each of the schema's parameters, the leaves of the value that `--fix` gave it. References are immortal.
// It may be shorter than the schema's list.
using FixedValues = std::vector<std::optional<std::vector<Word>>>;

class Ranks;

struct Settings {
  Method method = Method::Auto;
  std::optional<int64_t> particles;
  int64_t repeat = 1;
  uint64_t seed = 0;
  int threads = 1;
  Variant passes;  // only its switches for passes count
  FixedValues fixed;
  bool prints = true;               // whether `print` does
  double targetEss = 400;           // of `auto`, and of `infer(particles: auto)`
  std::optional<int64_t> mostRuns;  // `enumerate` gives up once it expects more
  Ranks* ranks = nullptr;  // the processes that share the run under MPI, each of which gets the whole Outcome

  // Of chains.
  int64_t samples = 1000;
  int64_t thin = 1;               // iterations for each one that is kept
  std::optional<int64_t> warmup;  // else a quarter of those that follow it
  int64_t chains = 4;
  bool anneals = false;
};

// The variants that a run needs, the main one first. No two have the same form.
std::vector<Variant> variantsFor(const Schema& schema, const Settings& settings);

// Shared between a run and whoever watches it, from another thread or a signal handler.
struct Progress {
  std::atomic<int64_t> done, total;  // in sweeps or iterations; `total` is 0 while that says nothing
  std::atomic<int64_t> steps;        // or else the checkpoints or runs so far
  std::atomic<bool> stop;            // asks the run to end soon, with what it has
};

// One leaf of a value, over all the draws.
struct Leaf {
  // Either one word for each run of consecutive draws that share it. Run r is the draws from (*starts)[r] to
  // (*starts)[r + 1]; without `starts`, each draw is a run. A reference here is a plain heap value.
  std::vector<Word> values;
  std::shared_ptr<const std::vector<uint32_t>> starts;
  // Or an array of the same length in every draw: the stored words of each element, one element after
  // another.
  std::optional<size_t> length;
  std::vector<Leaf> elements;
  // It depends on no draw, and so is exact. One run without this flag may be a collapse under resampling.
  bool uniform = false;
};

// The weighted draws of one sweep or one chain. The words of a draw whose weight is zero mean nothing, and
// its references may be null.
struct Draws {
  std::vector<double> weights;  // they sum to 1
  std::vector<Leaf> leaves;
  double logEvidence = 0;
  // The genealogy, in which the descendants of a particle are consecutive. Draws i and i + 1 last shared an
  // ancestor at resampling number splits[i], counted from 1; 0 if they never did. Empty without resampling.
  std::vector<uint32_t> splits;
  uint32_t resamplings = 0;
  std::shared_ptr<void> owner;  // keeps the references alive

  // Of a chain only.
  std::vector<double> lp;                             // each draw's log density, or empty
  std::vector<std::pair<std::string, double>> rates;  // such as "acceptance" and "update"
};

struct Step {  // one checkpoint, or the end of the sweep
  Location where;
  double ess = 0;
  double logLikelihood = 0;
  bool resampled = false;
};

// Both may be empty. They are called in order for any one sweep; `track` from several threads at once.
struct Observers {
  std::function<void(int64_t sweep, const Step& step)> step;
  // The first leaf says whether the draw is at this visit of the `track`, and the value's leaves follow.
  std::function<void(int64_t sweep, size_t track, const Draws& draws)> track;
  Progress* progress = nullptr;

  // `track` in two halves, for a run that MPI spreads. The rank that runs a sweep summarises each visit, and
  // every rank is then given that summary.
  std::function<std::string(size_t track, const Draws& draws)> summarizeTrack;
  std::function<void(int64_t sweep, size_t track, std::string_view summary)> addTrack;
};

struct Outcome {
  Method method = Method::Smc;
  int64_t particles = 0;
  std::vector<Draws> sweeps;  // those that survived; each counts in proportion to its evidence
  std::optional<double> logEvidence;
  std::optional<double> logEvidenceError;
  double seconds = 0;  // without compiling, and without the time spent in observers

  bool chains = false;   // `sweeps` are then chains of consecutive, equally weighted draws, and count equally
  int64_t warmup = 0;    // iterations discarded from each chain
  bool partial = false;  // the run was stopped early, so chains may differ in length
  std::vector<Diagnostic> warnings;
  bool replaysAncestors = false;  // `pgas` found the model not to be Markov
  Location unsettledQuery;        // an `infer(particles: auto)` that fell short of its goal

  // For the search for observations that nothing explains.
  double harshest = 0;  // about the lowest log density that the best particles gave to one observation
};

// `inputs` is the start of the program's globals, as Schema::Input lays them out; its references are
// immortal.
Outcome infer(Model& model, const std::vector<Word>& inputs, const Settings& settings,
              const Observers& observers);

}  // namespace shoal::rt
