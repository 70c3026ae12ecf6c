// Runs models under the chain methods, and compares their means with exact answers.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {

inline const std::vector<std::string> kChainMethods{"pimh", "pmmh", "lmh", "pg", "pgas", "ipmcmc"};

using Means = std::map<std::string, double>;

class Chains : public Shell {
 protected:
  // The --json summary. Passes that would solve a small model outright are off, unless `options` is changed.
  std::string run(const std::string& model, const std::string& arguments) const {
    write("m.ppl", model);
    return output(
        format("SHOAL_VERIFY=1 shoal run m.ppl --json --seed 1 --threads 1 {} {}", options, arguments));
  }

  Means enumerated(const std::string& model, const std::vector<std::string>& names) const {
    const std::string summary = run(model, "--method enumerate");
    Means means;
    for (const std::string& name : names) means[name] = numberIn(summary, "mean", name);
    return means;
  }

  // Within 4.5 standard errors, of a chain that has mixed well enough for that to mean something.
  static void expectMeans(const std::string& summary, const Means& exact, double leastEss = 100) {
    for (const auto& [name, mean] : exact) {
      const double ess = numberIn(summary, "ess", name);
      EXPECT_GT(ess, leastEss) << name;
      EXPECT_NEAR(numberIn(summary, "mean", name), mean, 4.5 * numberIn(summary, "sd", name) / std::sqrt(ess))
          << name;
    }
  }

  std::string options = "--no-pass lazy --no-pass marginalize";
};

}  // namespace shoal::test
