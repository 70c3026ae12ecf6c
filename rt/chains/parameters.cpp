#include "rt/chains/parameters.h"

#include <cmath>

#include "rt/heap/errors.h"

namespace shoal::rt {

ParameterValues::ParameterValues(const Job& job) : values_(job.schema.parameters.size()) {
  for (size_t index = 0; index < job.settings.fixed.size(); ++index)
    if (const auto& leaves = job.settings.fixed[index]) values_[index].fixed = &*leaves;
}

bool ParameterValues::draw(Run& prior, uint64_t key) {
  position_.clear();
  return evaluate(prior, key, true);
}

bool ParameterValues::moveTo(Run& prior, const std::vector<double>& position) {
  position_ = position;
  return evaluate(prior, 0, false);
}

bool ParameterValues::evaluate(Run& prior, uint64_t key, bool draws) {
  for (Value& value : values_) value.set = false;
  logPrior_ = 0;
  fault_ = nullptr;
  draws_ = draws;
  scoring_ = false;
  coordinate_ = 0;
  LoneParticle particle(prior.program());
  particle.start({.run = &prior, .key = key, .prints = false, .parameters = this});
  try {
    try {
      prior.program().model(&particle, nullptr, nullptr);
    } catch (...) {
      rethrowAt(&particle);
    }
  } catch (const Error&) {
    if (scoring_) throw;
    fault_ = std::current_exception();
  }
  logPrior_ += particle.logWeight;  // what turns proposals into priors
  return particle.logWeight != kDead;
}

// What passes/parameters.cpp calls.
struct ParameterCalls {
  explicit ParameterCalls(Lane* lane) : self(*particleOf(lane).parameters) {}

  bool given(int64_t index) const { return self.values_[index].fixed || self.values_[index].set; }

  Word leaf(int64_t index, int64_t leaf) const {
    const ParameterValues::Value& value = self.values_[index];
    return value.fixed ? (*value.fixed)[leaf] : value.set ? value.word : Word{};
  }

  [[noreturn]] void fault() const { std::rethrow_exception(self.fault_); }

  bool begin() const {
    self.scoring_ = true;
    return self.draws_;
  }

  // Even a draw goes through its coordinates, so that a position always gives the same values.
  Word place(int64_t index, Word drawn, bool isArray, const Transform& transform) const {
    ParameterValues::Value& value = self.values_[index];
    if (self.draws_ && isArray) {
      value.array = Handle::share(drawn.object);
      transform.unconstrain(value.array.array(), self.position_);
    } else if (self.draws_) {
      transform.unconstrain(drawn.real, self.position_);
    }
    auto rest = std::span<const double>(self.position_).subspan(self.coordinate_);
    if (isArray) {
      value.array = Handle(transform.constrain(value.array.array(), rest, self.logPrior_));
      value.word.object = value.array.get();
    } else {
      value.word.real = transform.constrain(rest, self.logPrior_);
    }
    self.coordinate_ = self.position_.size() - rest.size();
    value.set = true;
    return value.word;
  }

  bool score(double logDensity) const {
    self.scoring_ = false;
    self.logPrior_ += logDensity;
    return std::isfinite(self.logPrior_);
  }

  ParameterValues& self;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int64_t shoal_parameter_given_int(Lane* lane, int64_t index) {
  return ParameterCalls(lane).given(index) ? 1 : 0;
}
int64_t shoal_parameter_int(Lane* lane, int64_t index, int64_t leaf) {
  return ParameterCalls(lane).leaf(index, leaf).integer;
}
double shoal_parameter_real(Lane* lane, int64_t index, int64_t leaf) {
  return ParameterCalls(lane).leaf(index, leaf).real;
}
Object* shoal_parameter_object(Lane* lane, int64_t index, int64_t leaf) {
  return Handle::share(ParameterCalls(lane).leaf(index, leaf).object).take();
}
void shoal_parameter_fault(Lane* lane) { ParameterCalls(lane).fault(); }

int64_t shoal_parameter_begin_int(Lane* lane) { return ParameterCalls(lane).begin() ? 1 : 0; }
double shoal_parameter_place_real(Lane* lane, int64_t index, double drawn, int64_t constraint, double lower,
                                  double upper) {
  return ParameterCalls(lane)
      .place(index, {.real = drawn}, false, {Constraint(constraint), lower, upper})
      .real;
}
Object* shoal_parameter_place_object(Lane* lane, int64_t index, Object* drawn, int64_t constraint,
                                     double lower, double upper) {
  const Word value =
      ParameterCalls(lane).place(index, {.object = drawn}, true, {Constraint(constraint), lower, upper});
  return Handle::share(value.object).take();
}
double shoal_parameter_score(Lane* lane, double logDensity) {
  return ParameterCalls(lane).score(logDensity) ? 0 : kDead;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
