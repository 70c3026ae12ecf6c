#include "rt/summary/summary.h"

#include <algorithm>
#include <cmath>

#include "rt/summary/normal.h"
#include "rt/summary/variables.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr double kRounding = 1e-12;

// One end of Wilson's interval with a continuity correction (Newcombe 1998, method 4). Unlike the normal
// interval it keeps its width when no draw has failed.
double lowerBound(double estimate, double draws, double z) {
  const double p = estimate - 0.5 / draws;
  if (p <= 0 || std::isinf(z)) return 0;
  const double centre = p + z * z / (2 * draws);
  const double radius = z * std::sqrt(p * (1 - p) / draws + z * z / (4 * draws * draws));
  return std::max(0.0, (centre - radius) / (1 + z * z / draws));
}

// If the probability or the confidence differs between draws, the strictest counts.
double strictest(std::span<const DrawRun> runs, const char* what, Location where) {
  double greatest = 0;
  for (const DrawRun& run : runs) {
    const double fraction = run.value.real;
    if (!(fraction >= 0 && fraction <= 1)) {
      throw Error(where, format("the {} of a passert must be between 0 and 1, but is {}", what, fraction));
    }
    greatest = std::max(greatest, fraction);
  }
  return greatest;
}

// The share of the chance of error that one look may spend. Those of all the looks sum to 1, so the
// confidence holds wherever the sampling stops.
double spentAt(int look) { return look == 0 ? 1 : 1 / (double(look) * (look + 1)); }

Assertion judge(VariableFinder& finder, const Sample& sample, uint32_t firstLeaf, Location where, int look) {
  Assertion assertion{where};
  const Holders reached = finder.whereTrue(finder.allDraws(), firstLeaf);
  if (reached.empty()) return assertion;
  assertion.claim = strictest(finder.runsAt(reached, firstLeaf + 2), "probability", where);
  assertion.confidence = strictest(finder.runsAt(reached, firstLeaf + 3), "confidence", where);

  const std::span<DrawRun> runs = finder.runsAt(reached, firstLeaf + 1);
  for (const DrawRun& run : runs) assertion.reached += run.mass;
  for (DrawRun& run : runs)
    run = {{.real = run.value.integer == 0 ? 1.0 : 0.0}, run.mass / assertion.reached, run.begin, run.end};
  Variable held{.kind = Variable::Kind::Bool};
  Describer(sample, false).describe(held, runs, finder.isUniform(reached, firstLeaf + 1));

  assertion.reached = std::min(assertion.reached, 1.0);
  assertion.ess = held.ess;
  assertion.rHat = held.rHat;
  assertion.low = assertion.high = assertion.estimate = std::min(held.mean, 1.0);
  if (!held.exact) {
    const double z = normalQuantile(1 - (1 - assertion.confidence) * spentAt(look) / 2);
    assertion.low = lowerBound(assertion.estimate, held.ess, z);
    assertion.high = 1 - lowerBound(1 - assertion.estimate, held.ess, z);
  }
  if (assertion.low >= assertion.claim - kRounding) {
    assertion.verdict = Assertion::Verdict::Holds;
  } else {
    assertion.verdict =
        assertion.high < assertion.claim ? Assertion::Verdict::Fails : Assertion::Verdict::Undecided;
  }
  return assertion;
}

}  // namespace

Summary summarize(const Schema& schema, const Outcome& outcome, int look) {
  const Layouts layouts(schema);
  const Sample sample(outcome);
  VariableFinder finder(layouts, sample, {});
  Summary summary;
  const bool isRecord = schema.types[schema.result].kind == Schema::Kind::Record;
  summary.variables =
      finder.find(finder.allDraws(), schema.result, 0, isRecord ? "" : "value", schema.returned);
  auto leaf = uint32_t(schema.leaves(schema.result).size());
  for (const Location where : schema.passerts) {
    summary.assertions.push_back(judge(finder, sample, leaf, where, look));
    leaf += 4;
  }
  return summary;
}

}  // namespace shoal::rt
