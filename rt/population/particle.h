// The runtime's side of a Lane. Every lane that compiled code is given is a Particle.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "rt/abi.h"
#include "rt/heap/heap.h"
#include "rt/population/stack.h"

namespace shoal::rt {

class Odometer;
class ParameterValues;
class Replay;
class Run;

constexpr double kDead = -std::numeric_limits<double>::infinity();
constexpr int64_t kNoSlot = -1;

struct Particle : Lane {
  Run* run;
  Odometer* odometer;  // while it is enumerated
  ParameterValues* parameters;
  Replay* replay;  // while it is replayed
};

inline Particle& particleOf(Lane* lane) { return *static_cast<Particle*>(lane); }

// The key of one of the streams under `key`.
constexpr uint64_t subkey(uint64_t key, uint64_t index) { return mix(mix(key) + (index + 1) * kDrawStride); }

const std::atomic<bool>* stopOf(const Run* run);  // which may be null

// Where a run of a model or of a nested query stands.
struct Origin {
  Run* run = nullptr;
  uint64_t key = 0;
  Lane* outer = nullptr;
  bool prints = true;
  ParameterValues* parameters = nullptr;  // for a variant that binds or fixes
};

// A particle outside any population, with variables of its own.
class LoneParticle : public Particle {
 public:
  explicit LoneParticle(const Program& program)
      : Particle{}, kinds_(program.variableKinds), values_(program.variables) {
    for (Word& value : values_) places_.push_back(&value);
  }
  LoneParticle(const LoneParticle&) = delete;
  LoneParticle& operator=(const LoneParticle&) = delete;
  ~LoneParticle() { clearVariables(); }

  void start(const Origin& origin) {
    static_cast<Particle&>(*this) = {{.random = origin.key,
                                      .printing = origin.prints ? 0 : kNoSlot,
                                      .depth = origin.outer ? origin.outer->depth + 1 : 0,
                                      .stackLimit = rt::stackLimit(),
                                      .logWeights = &logWeight,
                                      .variables = places_.data(),
                                      .outer = origin.outer,
                                      .stop = stopOf(origin.run)},
                                     origin.run,
                                     nullptr,
                                     origin.parameters,
                                     nullptr};
  }

  void clearVariables() {
    for (size_t k = 0; k < values_.size(); ++k)
      if (const Word old = std::exchange(values_[k], {}); kinds_[k] == Argument::Objects) release(old.object);
  }

 private:
  const Argument* kinds_;
  std::vector<Word> values_;
  std::vector<Word*> places_;
};

}  // namespace shoal::rt
