// The particles' weights: their sums, block by block, and systematic resampling (Kitagawa 1996) as two steps
// that are each parallel over blocks. The first counts offspring and is here; the second is in ancestors.h.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rt/heap/memory.h"
#include "rt/population/block.h"

namespace shoal::rt {

double logSumExp(std::span<const double> logs);  // of finite numbers; -inf if there are none

class Weights {
 public:
  explicit Weights(Blocks blocks);

  double* logs() { return logs_.data(); }  // -inf for the dead and for padding
  const double* logs() const { return logs_.data(); }
  void reset(Block block);  // to equal weights

  // Each may run on several blocks at once. `sum` does the work of `findGreatest` too.
  void findGreatest(size_t block);
  void sum(size_t block);

  // After either, for every block.
  bool allDead() const;

  // After `sum` for every block, and only if some particle lives. The rest needs this to have been called.
  void combine();
  double logMean() const { return logMean_; }
  double ess() const { return ess_; }
  std::vector<double> normalised() const;
  // The share of the whole weight that earlier particles have, with `fraction` of this one's.
  double shareBelow(uint32_t slot, double fraction) const;
  uint32_t select(double share) const;  // the living particle at that point

  // Writes the index of each particle's first child, for the block's particles, and gives the index after
  // their last. `offset` is in [0, 1).
  uint32_t placeOffspring(size_t block, double offset, uint32_t* firstChild) const;

 private:
  struct alignas(kCacheLine) Sums {
    double greatest;  // log weight, to which the block's weights and sums are relative
    double sum;
    double squares;
    double scale;   // from the block's weights to the population's
    double before;  // the population's weight in earlier blocks
  };

  double position(size_t block, double offset) const;

  Blocks blocks_;
  Buffer<double> logs_;
  Buffer<double> relative_;
  std::vector<Sums> sums_;
  double total_ = 0;
  double logMean_ = 0;
  double ess_ = 0;
};

}  // namespace shoal::rt
