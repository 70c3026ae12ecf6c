// Watches a sweep's evidence, at no cost for each particle, for a sign of an observation that nothing
// explains.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

namespace shoal::rt {

class Harshness {
 public:
  static constexpr double kSuspect = -15;  // a log density
  static constexpr double kCollapsed = 5;  // effective particles

  void launch() { ++pending_; }  // of a kernel that weighs

  // One sum says little of each of many launches. So they are watched on one block, through its best
  // particle.
  bool needsWatching() const { return pending_ > 1; }
  template <class Launch>
  void watch(std::span<const double> logWeights, Launch launch) {
    const double before = logWeights[leader_];
    launch();
    const bool falls = !(logWeights[leader_] - before >= std::min(lowest_, kSuspect));
    if (falls || std::has_single_bit(++watched_))
      leader_ = std::ranges::max_element(logWeights) - logWeights.begin();
    if (const double change = logWeights[leader_] - before; falls && std::isfinite(change))
      lowest_ = std::min(lowest_, change);
  }

  // The weights have been summed, and the launches since the last sum added this to the log evidence.
  void sum(double logLikelihood, double ess, uint32_t particles) {
    if (pending_ == 0) return;
    lowest_ = std::min(lowest_, logLikelihood / double(pending_));
    collapsed_ |= ess < kCollapsed && ess < 0.005 * particles;
    total_ += logLikelihood;
    launches_ += pending_;
    pending_ = 0;
  }

  // For Outcome::harshest: -inf after a collapse, and 0 if the launches were all about as harsh as each
  // other.
  double value() const {
    if (collapsed_) return -std::numeric_limits<double>::infinity();
    if (launches_ == 0) return 0;
    return lowest_ < 3 * kSuspect || lowest_ < total_ / double(launches_) + kSuspect / 2 ? lowest_ : 0;
  }

 private:
  int64_t pending_ = 0;
  int64_t launches_ = 0;
  uint64_t watched_ = 0;
  size_t leader_ = 0;
  double total_ = 0;
  double lowest_ = 0;
  bool collapsed_ = false;
};

}  // namespace shoal::rt
