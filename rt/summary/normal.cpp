#include "rt/summary/normal.h"

#include <boost/math/special_functions/erf.hpp>
#include <numbers>

namespace shoal::rt {

double normalQuantile(double probability) {
  using namespace boost::math::policies;
  using Policy = policy<promote_double<false>, overflow_error<ignore_error>, domain_error<ignore_error>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Policy());
}

}  // namespace shoal::rt
