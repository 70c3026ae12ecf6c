// How far one round of inference is from a trustworthy answer. A *shortfall* is the factor by which the work
// would have to grow, so one of at most 1 means that the goal is met.
#pragma once

#include <string>
#include <unordered_map>

#include "rt/auto/goal.h"
#include "rt/output/conclusion.h"

namespace shoal::rt {

// What makes every figure of a round doubtful, whatever its own diagnostics say.
enum class Doubt : uint8_t {
  None,
  FewReplicates,
  SweepsDisagree,
  HeavyWeights,
  MethodsDisagree,
  UnsettledQuery
};

struct Appraisal {
  double ofVariables = 0;
  double ofEvidence = 0;
  double leastEss = 0;
  Doubt doubt = Doubt::None;

  double shortfall() const { return std::max(ofVariables, ofEvidence); }
};

// What the latest sweeps said of each variable. Chains that miss a mode look healthy, but differ from this.
class Witness {
 public:
  void hear(const Conclusion& sweeps, const Appraisal& appraisal);
  // Chains cannot tell a variable that depends on no draw from one that is stuck.
  void markExact(Conclusion& chains) const;
  bool contradicts(const Conclusion& chains) const;

 private:
  struct Testimony {
    double mean;
    double error;
    bool exact;
    bool sound;                         // enough to judge a mean by
    std::vector<ProbableValue> values;  // if several particles vouch for them
  };
  std::unordered_map<std::string, Testimony> ofVariable_;
};

Appraisal appraise(const Conclusion& conclusion, const Witness& witness);

double shortfallOf(const Variable& variable, double targetEss);
// No goal applies to it, since however many draws there are, some element of a ragged array has few.
bool isRare(const Variable& variable);

// Of a round that meets the goal: the factor by which it should grow all the same, to decide a `passert` or
// to see more of a tail; or 0. `work` is its cost in steps of a particle.
double wishedGrowth(const Conclusion& conclusion, double work);

}  // namespace shoal::rt
