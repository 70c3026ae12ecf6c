// The posterior in a few numbers for each variable, with how far they can be trusted. A figure that does not
// exist is NaN.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rt/inference.h"
#include "support/diagnostic.h"
#include "support/schema.h"

namespace shoal::rt {

constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();
constexpr size_t kMostValues = 20;           // that a discrete variable lists
constexpr double kAlwaysPresent = 1 - 1e-9;  // a share that differs from 1 only by rounding

struct ProbableValue {
  int64_t key = 0;  // the number itself, or a digest of a string or a sum
  double probability = 0;
  std::string json;   // empty if it is too long to show
  std::string label;  // as a model would write it, and cut short if long
};

// Equal bins from `low` to `high`. It leaves out the far tails, and has no bins for a constant.
struct Histogram {
  double low = 0;
  double high = 0;
  std::vector<float> bins;
  bool whole = false;  // of integers
};

struct Variable {
  enum class Kind : uint8_t { Real, Int, Bool, Category };

  std::string name;
  Location where;
  Kind kind = Kind::Real;
  std::optional<double> present;  // for what is optional, or missing from some draws

  double mean = kNoFigure;
  double sd = kNoFigure;
  double q05 = kNoFigure;
  double q50 = kNoFigure;
  double q95 = kNoFigure;
  std::vector<ProbableValue> values;  // the most probable first
  Histogram histogram;

  bool exact = false;
  double ess = 0;
  double mcse = kNoFigure;  // the Monte Carlo error of the mean
  double rHat = kNoFigure;
  double draws = 0;          // in the whole sample, with or without weight
  double families = 0;       // of particles: the effective number of ancestors that its values come from
  bool collapsed = false;    // its families are alarmingly few
  bool restsOnFew = false;   // a few draws make most of the error of its mean
  bool heavyTailed = false;  // and they are the end of a tail that has no variance
  bool unreliable = false;   // it falls short of the run's goal

  std::vector<double> percentiles;  // 1% to 99%, only where summaries are to be pooled
  // For the first few variables of a run of chains: each chain's draws, thinned.
  std::vector<std::vector<float>> traces;
};

struct Assertion {
  enum class Verdict : uint8_t { Holds, Fails, Undecided, NeverReached };

  Location where;
  Verdict verdict = Verdict::NeverReached;
  double claim = kNoFigure;
  double confidence = kNoFigure;
  double estimate = kNoFigure;
  double low = kNoFigure;
  double high = kNoFigure;
  double ess = 0;
  double rHat = kNoFigure;
  double reached = 0;
};

struct Summary {
  std::vector<Variable> variables;
  std::vector<Assertion> assertions;
};

// The returned value and each `passert`. Throws Error if a draw of positive weight holds a NaN.
// Where sampling goes on until a `passert` is decided, `look` counts the summaries so far, from 1. It is 0
// for a sample whose size was fixed beforehand.
Summary summarize(const Schema& schema, const Outcome& outcome, int look = 0);

// The variables whose names differ only in array indices and visits: `x[]`, `points[].y`, `level@`.
struct Series {
  std::string name;
  std::vector<const Variable*> members;
};
std::vector<Series> groupIntoSeries(std::span<const Variable> variables);
std::string andOthers(const Series& series, size_t count);  // " (and 2 more of `x[]`)", or nothing for 1
std::string rootOf(const Variable& variable);               // `x` for `x[2].y`

// The commands that would do better than a run did.
struct Remedies {
  Location cause;  // of a collapse
  std::string forReturned;
  std::string forTracks;
  std::string forChains;
};

// One warning for each series that has collapsed, or whose chains disagree.
std::vector<Diagnostic> warnOfUnreliable(std::span<const Series> series, const Remedies& remedies = {});

}  // namespace shoal::rt
