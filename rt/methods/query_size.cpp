// The runtime does not know the type of a query's value, so it watches the first few numbers in it, which in
// a path are those that resampling harms most. Read as an integer, the bits of a real keep its sign and
// order.
#include "rt/methods/query_size.h"

#include <algorithm>

#include "rt/auto/goal.h"
#include "rt/summary/ancestry.h"
#include "rt/summary/tails.h"

namespace shoal::rt {
namespace {

constexpr size_t kWatched = 8;

class Watcher {
 public:
  Watcher(Draws& draws, uint32_t slot) : draws_(draws), slot_(slot) {}

  void words(const Word* stored, const Object* layout) {
    for (uint32_t i = layout->references; i < layout->words; ++i) number(stored[i].integer);
    for (uint32_t i = 0; i < layout->references && !full(); ++i) object(stored[i].object);
  }

 private:
  bool full() const { return count_ == kWatched; }

  void number(int64_t bits) {
    if (full()) return;
    if (count_ == draws_.leaves.size()) draws_.leaves.push_back({std::vector<Word>(draws_.weights.size())});
    draws_.leaves[count_++].values[slot_].real = double(bits);
  }

  void object(const Object* value) {
    if (!value) return number(0);
    if (value->kind == ObjectKind::String) return number(int64_t(hashValue(value)));
    if (value->kind == ObjectKind::Sum) {
      number(tagOf(value));
      return words(fieldsOf(value), value);
    }
    const Array* array = asArray(value);
    number(lengthOf(array));
    for (int64_t index = 0; index < lengthOf(array) && !full(); ++index)
      words(elementOf(array, index), array);
  }

  Draws& draws_;
  uint32_t slot_;
  size_t count_ = 0;
};

// Infinite for a number that is the same in every draw.
double essOf(const Sample& sample, size_t leaf) {
  std::vector<DrawRun> runs;
  double mean = 0;
  for (const Sample::Sweep& sweep : sample.sweeps()) {
    const std::vector<Leaf>& leaves = sweep.draws->leaves;
    for (uint32_t i = sweep.begin; i < sweep.end; ++i) {
      const double mass = sample.mass(sweep, i, i + 1);
      if (mass == 0) continue;
      runs.push_back({leaf < leaves.size() ? leaves[leaf].values[i - sweep.begin] : Word{}, mass, i, i + 1});
      mean += mass * runs.back().value.real;
    }
  }
  const auto [low, high] = std::ranges::minmax(runs, {}, [](const DrawRun& run) { return run.value.real; });
  const double range = high.value.real - low.value.real;
  return range == 0 ? INFINITY : worthOf(sample, runs, mean, 1 / range).ess;
}

}  // namespace

void QueryGauge::addSweep(Draws draws) {
  evidence_.add(draws.logEvidence);
  sweeps_.push_back(std::move(draws));
}

void QueryGauge::addValue(uint32_t slot, const Array* value) {
  Watcher(sweeps_.back(), slot).words(elementOf(value, 0), value);
}

double QueryGauge::shortfall(double targetEss) const {
  if (allDead()) return INFINITY;
  Outcome pooled;
  evidence_.report(pooled);
  double shortfall = std::pow(pooled.logEvidenceError.value_or(0) / kGreatestEvidenceError, 2);
  if (hasHeavyWeights(sweeps_)) shortfall = std::max(shortfall, 4.0);
  const Sample sample(sweeps_, Sample::Kind::Particles);
  size_t watched = 0;
  for (const Draws& draws : sweeps_) watched = std::max(watched, draws.leaves.size());
  for (size_t leaf = 0; leaf < watched; ++leaf)
    shortfall = std::max(shortfall, targetEss / essOf(sample, leaf));
  return shortfall;
}

}  // namespace shoal::rt
