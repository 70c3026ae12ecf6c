// The values of a model's parameters, which compiled code reads through Origin::parameters.
#pragma once

#include <exception>
#include <vector>

#include "rt/chains/job.h"
#include "rt/chains/transform.h"

namespace shoal::rt {

// At first only the fixed ones have values. Copies are independent.
class ParameterValues {
 public:
  explicit ParameterValues(const Job& job);

  // The moved parameters that are not fixed, on the unconstrained scale.
  const std::vector<double>& position() const { return position_; }
  double logPrior() const { return logPrior_; }  // the density of `position`, so with the Jacobian
  bool isComplete() const { return !fault_; }    // else the model raises an error before its last parameter

  // Both run the Prior variant, and return false if a value is outside its support.
  bool draw(Run& prior, uint64_t key);
  bool moveTo(Run& prior, const std::vector<double>& position);  // after a `draw`, which settles the shapes

 private:
  friend struct ParameterCalls;

  struct Value {
    const std::vector<Word>* fixed = nullptr;
    bool set = false;
    Word word{};  // a moved one has a single leaf
    Handle array;
  };

  bool evaluate(Run& prior, uint64_t key, bool draws);

  std::vector<Value> values_;
  std::vector<double> position_;
  double logPrior_ = 0;
  // An error between two parameters is the model's to raise, if a particle lives to get there.
  std::exception_ptr fault_;

  // The state of one evaluation.
  bool draws_ = false;
  bool scoring_ = false;
  size_t coordinate_ = 0;
};

}  // namespace shoal::rt
