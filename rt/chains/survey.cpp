#include "rt/chains/survey.h"

#include <algorithm>
#include <cmath>

#include "rt/population/interrupt.h"
#include "rt/population/particle.h"

namespace shoal::rt {
namespace {

constexpr int kRepeats = 5;       // that measure the noise
constexpr int kMostTrials = 100;  // along one line
constexpr int kMostRefinements = 3;
constexpr int kMostErrors = 200;  // each may leave memory behind
constexpr double kLongestFirstReach = 5;

struct Point {
  Vector position;
  double logPrior = kDead;
  double logDensity = kDead;
};

// Lengths along a line that are known to be too short and too long.
struct Bracket {
  double low = 0;
  double high = INFINITY;

  bool isTight() const { return high < 1.01 * low; }
  // Where a parabola calls for `factor` times `reach`. It grows slowly: a model may take for ever on wild
  // values.
  double next(double reach, double factor) {
    (factor > 1 ? low : high) = reach;
    return low > 0 && std::isfinite(high) ? std::sqrt(low * high) : reach * std::clamp(factor, 0.1, 2.0);
  }
};

class Surveyor {
 public:
  Surveyor(const Terrain& terrain, const Vector& position, Random& random)
      : terrain_(terrain), random_(random), here_{position}, offsets_(position.size()) {}

  const Vector& position() const { return here_.position; }

  std::optional<Ellipsoid> run(const SurveyPlan& plan) {
    const size_t size = offsets_.size();
    Matrix coordinates(plan.lengths);
    const bool correlates = plan.correlates && coordinates.isFull() && size > 1;
    if (!measureNoise()) return std::nullopt;
    for (int64_t cycle = 0; cycle < plan.cycles; ++cycle) {
      const double before = here_.logDensity;
      // Directions that were conjugate far away may be all but parallel here, so each cycle starts afresh.
      axes_ = coordinates;
      sweep();
      coordinates = axes_;
      for (int refinement = 0; correlates && refinement < kMostRefinements; ++refinement) {
        const bool turned = makeConjugate();
        // In a funnel, one of the directions that suit a point leads from that point straight to the neck.
        std::swap(axes_, coordinates);
        sweep();
        std::swap(axes_, coordinates);
        sweep();
        if (!turned) break;
      }
      if (!measureNoise()) return std::nullopt;
      if (here_.logDensity - before < 2 + 2 * std::sqrt(double(size)) + noise()) break;
    }
    Ellipsoid shape{here_.position, axes_};
    for (size_t i = 0; i < size; ++i) axes_.addColumn(i, -offsets_[i], shape.centre);
    return shape;
  }

 private:
  double noise() const { return std::max(noise_, 1e-12 * std::abs(here_.logDensity)); }
  double wantedFall() const { return std::max(2.0, 6 * noise()); }

  // Where the prior falls steeply the model is not run, and the prior alone stands for the density.
  Point evaluate(Vector position) {
    Point point{std::move(position)};
    if (errors_ >= kMostErrors) return point;
    try {
      point.logPrior = terrain_.logPrior(point.position);
      if (point.logPrior == kDead) return point;
      point.logDensity = point.logPrior < here_.logPrior - kWildestChange
                             ? here_.logDensity + point.logPrior - here_.logPrior
                             : point.logPrior + terrain_.logLikelihood();
    } catch (const Interrupted&) {
      throw;
    } catch (const Error&) {
      ++errors_;
    }
    return point;
  }

  Point along(size_t axis, double reach, size_t other = 0, double otherReach = 0) {
    Vector position = here_.position;
    axes_.addColumn(axis, reach, position);
    axes_.addColumn(other, otherReach, position);
    return evaluate(std::move(position));
  }

  // Also replaces the density here, which was chosen for being high, by a fair estimate.
  bool measureNoise() {
    double mean = 0;
    double squares = 0;
    int count = 0;
    while (count < kRepeats && (count < 2 || squares > 0)) {
      const Point again = evaluate(here_.position);
      if (again.logDensity == kDead) return false;
      here_.logPrior = again.logPrior;
      const double deviation = again.logDensity - mean;
      mean += deviation / ++count;
      squares += deviation * (again.logDensity - mean);
    }
    measured_ = here_.logDensity = mean;
    noise_ = std::isfinite(squares) ? std::sqrt(squares / (count - 1)) : std::abs(mean) / 10;
    return true;
  }

  bool climbsTo(const Point& point) {
    if (!(point.logDensity > here_.logDensity + 2 * noise() + 0.5)) return false;
    here_ = point;
    return true;
  }

  // Searches along each column, and makes it one standard deviation long.
  void sweep() {
    for (size_t axis = 0; axis < axes_.size(); ++axis) searchLine(axis);
  }

  void searchLine(size_t axis) {
    double reach = std::min(std::sqrt(2 * wantedFall()), kLongestFirstReach);
    Bracket bracket;
    double away = 0;  // from the side that falls more
    for (int trial = 0; trial < kMostTrials && !bracket.isTight(); ++trial) {
      const Point up = along(axis, reach);
      const Point down = along(axis, -reach);
      const double before = here_.logDensity;
      const double fall = before - up.logDensity / 2 - down.logDensity / 2;
      const double top = reach * (up.logDensity - down.logDensity) / (4 * fall);
      const bool fits = fall > wantedFall() / 2 && fall < 3 * wantedFall();
      if (fits && std::abs(top) <= reach) return settle(axis, top, reach / std::sqrt(2 * fall));
      const bool rises = up.logDensity > down.logDensity;
      if (climbsTo(rises ? up : down)) {
        reach *= fall < here_.logDensity - before ? 2 : 0.5;
        bracket = {};
        continue;
      }
      // Far from the bulk an estimate is noisier.
      if (noise_ > 0 && before > measured_ + wantedFall()) measureNoise();
      if (fall > wantedFall()) {
        away = rises ? 1 : -1;
        if (fall * (top / reach) * (top / reach) > wantedFall() && climbsTo(along(axis, top))) bracket = {};
      }
      reach = bracket.next(reach, fall > 0 ? std::sqrt(wantedFall() / fall) : 2);
    }
    // No parabola fits a level stretch that ends at a wall.
    offsets_[axis] = 0;
    if (bracket.isTight()) settle(axis, away * reach / 2, reach / 2);
  }

  void settle(size_t axis, double top, double deviation) {
    const double offset = std::clamp(random_.normal(), -3.0, 3.0);
    Point drawn = along(axis, top + offset * deviation);
    const bool moves = drawn.logDensity > here_.logDensity - std::min(5 + 2 * noise(), kWildestChange / 2);
    if (moves) here_ = std::move(drawn);
    offsets_[axis] = moves ? offset : -top / deviation;
    axes_.scaleColumn(axis, deviation);
  }

  // Multiplies the axes by the inverse root of the curvature. Returns whether that has turned them much.
  bool makeConjugate() {
    const size_t size = axes_.size();
    const double reach = std::sqrt(wantedFall());
    const double error = noise() / (2 * wantedFall());
    Vector units(size);  // the length at which an axis has unit curvature, or 0
    for (size_t i = 0; i < size; ++i) {
      const double fall = here_.logDensity - along(i, reach).logDensity / 2 - along(i, -reach).logDensity / 2;
      if (fall > wantedFall() / 16 && fall < 8 * wantedFall()) units[i] = reach / std::sqrt(2 * fall);
    }
    Matrix curvature(Vector(size, 1));
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = 0; j < i && units[i] > 0; ++j) {
        if (units[j] == 0) continue;
        double twist = 0;
        for (const double first : {-1.0, 1.0})
          for (const double second : {-1.0, 1.0})
            twist -=
                first * second * along(i, first * reach * units[i], j, second * reach * units[j]).logDensity;
        twist /= 4 * wantedFall();
        if (std::isfinite(twist) && std::abs(twist) > 2 * error)
          curvature(i, j) = curvature(j, i) = std::clamp(twist, -1.0, 1.0);
      }
    }
    const Matrix turn = curvature.power(-0.5, std::max(1e-6, error));
    bool turned = false;
    for (size_t i = 0; i < size; ++i) {
      if (units[i] > 0) axes_.scaleColumn(i, units[i]);
      turned |= turn(i, i) > 1.3;
    }
    axes_ = axes_ * turn;
    return turned;
  }

  const Terrain& terrain_;
  Random& random_;
  Point here_;
  Matrix axes_;     // each about one standard deviation long
  Vector offsets_;  // of `here_` from the top of each line's parabola
  double noise_ = 0;
  double measured_ = 0;  // the density at which it was
  int errors_ = 0;
};

}  // namespace

std::optional<Ellipsoid> survey(const Terrain& terrain, const SurveyPlan& plan, Vector& position,
                                Random& random) {
  Surveyor surveyor(terrain, position, random);
  std::optional<Ellipsoid> shape = surveyor.run(plan);
  position = surveyor.position();
  return shape;
}

}  // namespace shoal::rt
