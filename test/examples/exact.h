// The posteriors of the examples and the tutorial, by sums and quadrature that share nothing with Shoal.
// Each function takes the text of the model's data file, and repeats the constants of its model.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace shoal::test::exact {

struct Posterior {
  double logEvidence = 0;
  std::map<std::string, double> means;
  // Of a variable that has no mean: the probability of each value.
  std::map<std::string, std::map<std::string, double>> chances;
};

Posterior birthDeath(const std::string& newick);
Posterior coordination();
// Sums over all partitions, so it takes about ten fish at most.
Posterior mixture(const std::vector<double>& lengths);
Posterior obstacleCourse();
Posterior pumps(const std::string& csv);
Posterior seeds(const std::string& csv);
Posterior sideChannel(const std::string& json);
Posterior volatility(const std::string& json);

// In order, with NaN for NA.
std::vector<double> numbersIn(const std::string& text);

}  // namespace shoal::test::exact
