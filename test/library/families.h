// The distributions that the harness tests, each with parameters to try and an independent reference.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace shoal::test {

using Real = long double;
using Parameters = std::vector<double>;

struct Reference {
  std::function<Real(Real)> density;  // asked only from `lower` to `upper`, as are the next two
  std::function<Real(Real)> atMost;
  std::function<Real(Real)> above;
  Real lower, upper;
  Real mean, variance;  // not finite where there is none
};

enum class Values { Reals, Ints, Bools };

struct Family {
  std::string name;
  std::string distribution;  // a scalar one, in Shoal, with the parameters p[0], p[1], ...
  Values values;
  std::function<Reference(const Parameters&)> reference;
  std::vector<Parameters> cases;
  std::string draw = "sample(d)";  // or a projection of an array's draw that has that distribution
};

const std::vector<Family>& families();

}  // namespace shoal::test
