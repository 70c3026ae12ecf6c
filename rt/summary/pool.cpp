#include "rt/summary/pool.h"

#include <algorithm>
#include <cmath>

#include "rt/summary/ancestry.h"
#include "rt/summary/marginal.h"

namespace shoal::rt {
namespace {

constexpr size_t kMostPoints = 3000;
constexpr double kHeaviestCluster = 0.001;  // so thinning leaves at most 2,000

// Quantiles at evenly spaced probabilities, as points that share `mass`. The outermost carry the tails.
void addPoints(std::vector<DrawRun>& points, std::span<const double> quantiles, double mass) {
  mass /= double(quantiles.size() + 1);
  for (size_t i = 0; i < quantiles.size(); ++i) {
    if (i == 0 || quantiles[i] != quantiles[i - 1]) points.push_back({{.real = quantiles[i]}});
    points.back().mass += mass * (i == 0 || i + 1 == quantiles.size() ? 1.5 : 1);
  }
}

double massOf(std::span<const DrawRun> points) {
  double total = 0;
  for (const DrawRun& point : points) total += point.mass;
  return total;
}

// Joins light neighbours at their centre of mass, which does not drift however often it is done.
void thin(std::vector<DrawRun>& points) {
  std::ranges::sort(points, {}, [](const DrawRun& point) { return point.value.real; });
  const double heaviest = massOf(points) * kHeaviestCluster;
  size_t last = 0;
  for (const DrawRun point : std::span(points).subspan(1)) {
    DrawRun& cluster = points[last];
    const double gap = point.value.real - cluster.value.real;
    if (point.value.real == cluster.value.real) {
      cluster.mass += point.mass;
    } else if (cluster.mass + point.mass <= heaviest && std::isfinite(gap)) {
      cluster.mass += point.mass;
      if (point.mass > 0) cluster.value.real += gap * (point.mass / cluster.mass);
    } else {
      points[++last] = point;
    }
  }
  points.resize(last + 1);
}

}  // namespace

void Pool::absorb(Entry& entry, const Variable& variable, double logMass) {
  Variable& pooled = entry.pooled;
  if (entry.parts.empty()) {
    entry.logUnit = logMass;
    pooled.exact = true;
  } else if (logMass > entry.logUnit) {
    const double shrink = std::exp(entry.logUnit - logMass);
    for (DrawRun& point : entry.points) point.mass *= shrink;
    for (ProbableValue& value : pooled.values) value.probability *= shrink;
    entry.logUnit = logMass;
  }
  const double mass = std::exp(logMass - entry.logUnit);
  entry.parts.push_back({logMass, variable.mean, variable.sd, variable.ess, variable.families});
  pooled.exact = pooled.exact && variable.exact;
  pooled.draws += variable.draws;
  entry.heavyTails += variable.heavyTailed;
  pooled.heavyTailed = 2 * entry.heavyTails > entry.parts.size();
  addPoints(entry.points, variable.percentiles, mass);
  if (entry.points.size() > kMostPoints) thin(entry.points);

  for (const ProbableValue& value : variable.values) {
    auto known = std::ranges::find(pooled.values, value.key, &ProbableValue::key);
    if (known == pooled.values.end())
      known = pooled.values.insert(known, {value.key, 0, value.json, value.label});
    known->probability += value.probability * mass;
  }
  if (pooled.values.size() > kMostPoints) keepMostProbable(pooled.values);
}

void Pool::add(double logEvidence, std::vector<Variable> variables) {
  if (!std::isfinite(logEvidence)) return;
  logEvidences_.push_back(logEvidence);
  if (logEvidences_.size() == 1) {
    first_ = std::move(variables);
    return;
  }
  const auto absorbAll = [&](const std::vector<Variable>& sweep, double logShare) {
    for (const Variable& variable : sweep) {
      const auto [place, isNew] = places_.try_emplace(variable.name, entries_.size());
      if (isNew) entries_.push_back({{variable.name, variable.where, variable.kind, variable.present}});
      const double present = variable.present.value_or(1);
      if (present > 0) absorb(entries_[place->second], variable, logShare + std::log(present));
    }
  };
  absorbAll(std::exchange(first_, {}), logEvidences_.front());
  absorbAll(variables, logEvidence);
}

void Pool::combine(Entry& entry) {
  Variable& pooled = entry.pooled;
  double total = 0;
  for (const Part& part : entry.parts) total += std::exp(part.logMass - entry.logUnit);
  const auto shareOf = [&](const Part& part) { return std::exp(part.logMass - entry.logUnit) / total; };
  for (ProbableValue& value : pooled.values) value.probability = std::min(1.0, value.probability / total);
  keepMostProbable(pooled.values);

  double mean = 0;
  double inverseEss = 0;
  double inverseFamilies = 0;
  bool agree = true;
  for (const Part& part : entry.parts) {
    const double share = shareOf(part);
    if (share > 0) mean += share * part.mean;
    inverseEss += share * share / part.ess;
    inverseFamilies += share * share / part.families;
    agree = agree && part.mean == entry.parts.front().mean;
  }
  pooled.ess = 1 / inverseEss;
  pooled.families = 1 / inverseFamilies;
  if (pooled.kind == Variable::Kind::Category) {
    pooled.exact = pooled.exact && pooled.values.size() == 1;
    return;
  }
  pooled.exact = pooled.exact && agree;
  pooled.mean = agree ? entry.parts.front().mean : mean;

  double scale = 0;  // so that squares neither overflow nor vanish
  for (const Part& part : entry.parts) {
    if (shareOf(part) > 0) scale = std::max({scale, part.sd, agree ? 0 : std::abs(part.mean - pooled.mean)});
  }
  pooled.sd = scale;
  if (scale > 0 && std::isfinite(scale)) {
    double spread = 0;
    GroupedVariance between;
    for (const Part& part : entry.parts) {
      const double share = shareOf(part);
      if (share == 0) continue;
      const double centred = (part.mean - pooled.mean) / scale;
      spread += share * (std::pow(part.sd / scale, 2) + centred * centred);
      between.add(share, share * centred);
    }
    pooled.sd = std::sqrt(spread) * scale;
    if (between.variance() > 0 && pooled.families > 1) {
      const double unbiasedSpread = spread / (1 - 1 / pooled.families);
      pooled.ess = std::max(1.0, std::min(pooled.ess, unbiasedSpread / between.variance()));
    }
  }
  const double mass = massOf(entry.points);
  for (DrawRun& point : entry.points) {
    point.mass /= mass;
    if (pooled.kind != Variable::Kind::Real) point.value.real = std::round(point.value.real);
  }
  if (mass > 0) describeShape(pooled, entry.points);
}

std::vector<Variable> Pool::finish() {
  if (logEvidences_.size() <= 1) {
    for (Variable& variable : first_) variable.percentiles = std::vector<double>();
    return std::move(first_);
  }
  const double greatest = std::ranges::max(logEvidences_);
  double total = 0;
  for (const double logEvidence : logEvidences_) total += std::exp(logEvidence - greatest);
  std::vector<Variable> variables;
  for (Entry& entry : entries_) {
    double present = 0;
    for (const Part& part : entry.parts) present += std::exp(part.logMass - greatest) / total;
    if (entry.pooled.present || present < kAlwaysPresent)
      entry.pooled.present = present < kAlwaysPresent ? present : 1;
    if (!entry.parts.empty()) {
      combine(entry);
      describeError(entry.pooled);
    }
    variables.push_back(std::move(entry.pooled));
  }
  return variables;
}

}  // namespace shoal::rt
