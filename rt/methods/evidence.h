// The mean of independent sweeps' evidences, which is unbiased if a dead sweep counts as zero.
#pragma once

#include <cmath>

#include "rt/inference.h"
#include "rt/population/particle.h"

namespace shoal::rt {

class PooledEvidence {
 public:
  void add(double logEvidence) {
    PooledEvidence one;
    one.count_ = 1;
    one.logUnit_ = logEvidence;
    one.mean_ = logEvidence == kDead ? 0 : 1;
    add(one);
  }

  // Chan, Golub and LeVeque's update, in the unit of the greatest evidence.
  void add(PooledEvidence other) {
    if (other.count_ == 0) return;
    rescale(other.logUnit_);
    other.rescale(logUnit_);
    const double difference = other.mean_ - mean_;
    const double share = other.count_ / (count_ + other.count_);
    squares_ += other.squares_ + difference * difference * count_ * share;
    mean_ += difference * share;
    count_ += other.count_;
  }

  // The standard error of the logarithm is by the delta method.
  void report(Outcome& outcome) const {
    if (mean_ == 0) return;
    outcome.logEvidence = logUnit_ + std::log(mean_);
    if (count_ > 1) outcome.logEvidenceError = std::sqrt(squares_ / (count_ - 1) / count_) / mean_;
  }

 private:
  void rescale(double logUnit) {
    if (logUnit <= logUnit_) return;
    const double factor = std::exp(logUnit_ - logUnit);
    mean_ *= factor;
    squares_ *= factor * factor;
    logUnit_ = logUnit;
  }

  double count_ = 0;
  double logUnit_ = kDead;
  double mean_ = 0;
  double squares_ = 0;  // of the deviations
};

}  // namespace shoal::rt
