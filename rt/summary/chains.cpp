#include "rt/summary/chains.h"

#include <algorithm>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <eigen3/unsupported/Eigen/FFT>

#include "rt/summary/normal.h"

namespace shoal::rt {
namespace {

constexpr size_t kShortestChain = 4;
constexpr size_t kDirectLags = 200;  // about where the FFT becomes cheaper

// Half-chains of one length, one after another, each centred on its own mean.
class Halves {
 public:
  Halves(std::span<double> draws, size_t length)
      : draws_(draws), length_(length), count_(draws.size() / length) {
    Eigen::ArrayXd means(count_);
    for (size_t h = 0; h < count_; ++h) {
      means[Eigen::Index(h)] = part(h * length, length).mean();
      part(h * length, length).array() -= means[Eigen::Index(h)];
    }
    const double variance = autocovariance(0);
    within_ = variance * double(length) / double(length - 1);
    pooled_ = variance + (means - means.mean()).square().sum() / double(count_ - 1);
  }

  // Where no half moves, all that is within them is rounding.
  double rHat() const { return within_ < 1e-20 * pooled_ ? INFINITY : std::sqrt(pooled_ / within_); }

  // Geyer's initial monotone sequence, with Stan's treatment of its last term.
  double ess() {
    const auto total = double(draws_.size());
    if (!(pooled_ > 0)) return total;
    const auto correlation = [&](size_t lag) { return 1 - (within_ - autocovariance(lag)) / pooled_; };
    double even = 1;
    double pair = even + correlation(1);
    double least = pair;
    double sum = 0;
    for (size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
      least = std::min(least, pair);
      sum += least;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    const double time = 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
    return total / std::max(time, 1 / std::log10(total));
  }

 private:
  Eigen::Map<Eigen::VectorXd> part(size_t begin, size_t size) const {
    return {draws_.data() + begin, Eigen::Index(size)};
  }

  // Averaged over the halves. Chains that mix well need only a few lags.
  double autocovariance(size_t lag) {
    if (lag >= kDirectLags) {
      if (allLags_.empty()) transform();
      return allLags_[lag] / double(draws_.size());
    }
    double sum = 0;
    for (size_t begin = 0; begin < draws_.size(); begin += length_) {
      sum += part(begin, length_ - lag).dot(part(begin + lag, length_ - lag));
    }
    return sum / double(draws_.size());
  }

  void transform() {
    Eigen::FFT<double> fft;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    const size_t padded = std::bit_ceil(2 * length_);
    allLags_.assign(padded, 0);
    std::vector<std::complex<double>> spectrum(padded / 2 + 1);
    std::vector<std::complex<double>> power(spectrum.size());
    for (size_t begin = 0; begin < draws_.size(); begin += length_) {
      std::copy_n(draws_.data() + begin, length_, allLags_.data());
      fft.fwd(spectrum.data(), allLags_.data(), Eigen::Index(padded));
      for (size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]);
    }
    fft.inv(allLags_.data(), power.data(), Eigen::Index(padded));
  }

  std::span<double> draws_;
  size_t length_;
  size_t count_;
  double within_;
  double pooled_;
  std::vector<double> allLags_;
};

}  // namespace

void ChainDiagnoser::toNormalScores(std::span<const Ranked> sorted, std::span<double> out) {
  const auto scoreOf = [&](double rank) {  // Blom's, for a rank counted from 0
    return normalQuantile((rank + 0.625) / (double(sorted.size()) + 0.25));
  };
  if (scores_.size() != sorted.size()) scores_.assign(sorted.size(), kNoFigure);
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].value == sorted[first].value) ++end;
    const size_t twiceRank = first + end - 1;
    double& known = scores_[twiceRank / 2];
    if (twiceRank % 2 == 0 && std::isnan(known)) known = scoreOf(double(twiceRank) / 2);
    const double score = twiceRank % 2 == 0 ? known : scoreOf(double(twiceRank) / 2);
    for (size_t i = first; i < end; ++i) out[sorted[i].index] = score;
  }
}

ChainDiagnostics ChainDiagnoser::diagnose(std::span<const std::vector<double>> chains) {
  size_t length = SIZE_MAX;
  for (const std::vector<double>& chain : chains) {
    if (chain.size() >= kShortestChain) length = std::min(length, chain.size());
  }
  if (length == SIZE_MAX) return {};
  const size_t half = length / 2;
  std::vector<double> draws;
  for (const std::vector<double>& chain : chains) {
    if (chain.size() < kShortestChain) continue;
    draws.insert(draws.end(), chain.data(), chain.data() + half);
    draws.insert(draws.end(), chain.data() + length - half, chain.data() + length);
  }

  std::vector<Ranked> sorted(draws.size());
  for (uint32_t i = 0; i < draws.size(); ++i) sorted[i] = {draws[i], i};
  const auto byValue = [](const Ranked& a, const Ranked& b) { return a.value < b.value; };
  boost::sort::pdqsort_branchless(sorted.begin(), sorted.end(), byValue);
  const double largest = std::max(-sorted.front().value, sorted.back().value);
  if (sorted.front().value == sorted.back().value) {
    // One chain that never moves may be stuck. Several that start apart and agree are not.
    const double ess = draws.size() > 2 * half ? double(draws.size()) : 1;
    return {kNoFigure, ess, ess};
  }

  ChainDiagnostics result;
  if (std::isfinite(largest)) {
    for (double& draw : draws) draw /= largest;
    result.meanEss = Halves(draws, half).ess();
  }
  toNormalScores(sorted, draws);
  Halves bulk(draws, half);
  result.rHat = bulk.rHat();
  result.bulkEss = bulk.ess();

  // Distances from the median fall and then rise along the sorted draws, so a merge sorts them.
  const auto middle = sorted.begin() + ptrdiff_t(sorted.size() / 2);
  const double median = middle[-1].value / 2 + middle->value / 2;
  if (!std::isfinite(median)) return result;
  for (Ranked& each : sorted) each.value = std::abs(each.value - median);
  std::vector<Ranked> folded(sorted.size());
  std::merge(std::reverse_iterator(middle), sorted.rend(), middle, sorted.end(), folded.begin(), byValue);
  if (folded.front().value == folded.back().value) return result;
  toNormalScores(folded, draws);
  result.rHat = std::max(result.rHat, Halves(draws, half).rHat());
  return result;
}

}  // namespace shoal::rt
