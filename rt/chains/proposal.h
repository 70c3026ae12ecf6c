// The steps of a walk over unconstrained coordinates, which learn their shape and length during warm-up
// (Haario, Saksman and Tamminen 2001; Andrieu and Thoms 2008).
//
// A *plain* step is Gaussian. A *pulled* one also leans towards the centre of the posterior, so that it
// leaves a Student t fitted to the posterior invariant (Kamatani 2018). Short, it is like a plain one. At
// full length it is an independent draw, and then its cost does not grow with the dimension.
#pragma once

#include "rt/chains/survey.h"

namespace shoal::rt {

class Proposal {
 public:
  enum class Target : bool {
    Marginal,    // the posterior itself, perhaps through a noisy estimate
    Conditional  // given a path that changes, so that plain steps keep the shape that they were given
  };

  explicit Proposal(Target target) : target_(target) {}

  // Starts to learn anew, over so many steps. Without a centre there are no pulled steps until it has found
  // one.
  void restart(Ellipsoid shape, int64_t steps);
  void setConditionalAxes(Matrix axes);

  // Moves `position`, and returns the log of the ratio of the reverse step's density to this step's.
  double draw(Vector& position, Random& random);
  // After each step of warm-up: where the walk now is, and how likely it was to accept.
  void learn(const Vector& position, double probability);

 private:
  enum class Kind : uint8_t { Plain, Pulled, Still };

  struct Length {
    double log = 0;
    double tries = 0;
  };

  // The steps of warm-up from which the next shape comes, in the coordinates that the present one makes
  // round.
  struct Window {
    Vector mean, latest, jumps;
    Matrix squares;
    double steps = 0;
  };

  void reshape(Ellipsoid shape);
  void standardize(const Vector& position);
  double pull(Random& random);
  void closeWindow();

  Target target_;
  Ellipsoid shape_;
  Matrix inverse_, conditionalAxes_;
  bool centred_ = false;
  Kind kind_ = Kind::Plain;
  Length plain_, pulled_;
  Vector standard_, step_;

  // Noise in the likelihood caps the rate of acceptance, however short the steps. Steps of length zero
  // measure that cap, and the lengths aim at a share of it.
  double cap_ = 1;
  int64_t stills_ = 0;

  Window window_;
  int64_t learnt_ = 0;  // steps
  int64_t warmSteps_ = 0;
  std::vector<int64_t> windowEnds_;  // the next one last
};

}  // namespace shoal::rt
