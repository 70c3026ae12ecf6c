// Collects a chain's draws. A value that stays the same from one draw to the next is stored once.
#pragma once

#include "rt/chains/row.h"
#include "rt/inference.h"
#include "rt/population/holdings.h"

namespace shoal::rt {

class Recorder {
 public:
  void add(const Row& row, double logDensity);
  Draws finish();

 private:
  struct Runs {
    std::vector<Word> values;
    std::vector<uint32_t> starts;
  };

  std::shared_ptr<Holdings> holdings_ = std::make_shared<Holdings>();
  std::vector<Runs> leaves_;
  std::vector<double> logDensities_;
  size_t unclaimed_ = 0;  // bytes
};

}  // namespace shoal::rt
