// The method `lmh` (Wingate, Stuhlmüller and Goodman 2011). Each step changes one draw, and runs the model
// again with all the others that it still asks for. Some steps move all the continuous draws together
// instead.
#include <array>
#include <cmath>
#include <unordered_map>

#include "rt/chains/archive.h"
#include "rt/chains/driver.h"
#include "rt/chains/parameters.h"
#include "rt/chains/replay.h"

namespace shoal::rt {
namespace {

// The shares of the proposals. The rest draw one value from its prior. To draw all the later ones anew as
// well lets a chain cross between states that no single change connects.
constexpr double kRedrawsRest = 0.05;
constexpr double kAdds = 0.45;  // these two only for a continuous value
constexpr double kMultiplies = 0.25;

constexpr double kMovesTogether = 0.2;  // of all the steps, where there are several such values

constexpr size_t kPatience = 50;  // of the search for a start, in tries for each draw
constexpr double kBestAcceptance = 0.44;
constexpr double kSteepGain = 8;  // of the log density; a chain that has arrived next to never sees it
constexpr double kLongestLog = 600;
constexpr size_t kMostAdapted = 200'000;

struct StepSize {
  double log = 0;
  double turns = 1;  // between acceptance and rejection. Only they slow its adaptation (Kesten 1958).
  bool accepted = false;

  // On a slope half of all short steps are accepted, so there it is the gain that shows them too short.
  void learn(bool accepts, double logRatio) {
    if (accepts && logRatio > kSteepGain) {
      log += 1;
      turns = std::min(turns, 4.0);
      return;
    }
    if (accepts != std::exchange(accepted, accepts)) ++turns;
    log = std::clamp(log + 1.5 * ((accepts ? 1 : 0) - kBestAcceptance) / std::sqrt(turns), -kLongestLog,
                     kLongestLog);
  }
};

class SingleSiteChain : public Chain {
 public:
  explicit SingleSiteChain(Job& job)
      : run_(*job.run(Variant::Form::Replay)),
        parameters_(job),
        replay_(run_.program()),
        states_{State{{job.schema, run_.program()}}, State{{job.schema, run_.program()}}} {}

  // One run seldom passes many hard constraints. So a dead run is changed, and the change is kept unless it
  // dies sooner. When that has stopped helping, everything is drawn anew.
  bool start(Random& random, bool prints) override {
    ReplayPlan plan;
    const size_t size = current_->trace.size();
    if (size > 0 && ++stalls_ < kPatience * size) {
      plan.source = &current_->trace;
      const bool alone = random.uniform() < 0.5;
      plan.redrawFrom =
          alone ? random.below(size) : size - size_t(std::pow(double(size + 1), random.uniform()));
      plan.redrawTo = alone ? plan.redrawFrom + 1 : size;
    }
    const ReplayResult result = execute(random, plan, prints);
    const bool alive = result.logWeight != kDead;
    if (plan.source && !alive && result.passed < passed_) return false;
    if (!plan.source || result.passed > passed_) stalls_ = 0;
    passed_ = result.passed;
    std::swap(current_, proposed_);
    return alive;
  }

  void step(Random& random, const Iteration& iteration) override {
    const Trace& trace = current_->trace;
    if (iteration.warmsUp()) archive_.offer(trace);
    if (archive_.isReady() && random.uniform() < kMovesTogether) return stepTogether(random, iteration);
    ReplayPlan plan{.source = &trace};
    double logRatio = 0;
    StepSize* adapted = nullptr;
    if (trace.size() > 0) {
      const size_t site = random.below(trace.size());
      plan.kept = site;
      const double kind = random.uniform() - kRedrawsRest;
      if (kind >= 0 && kind < kAdds + kMultiplies && trace[site].continuous) {
        const bool adds = kind < kAdds;
        const double value = trace.leavesOf(site)[0].real;
        adapted = stepSize(trace[site].address + (adds ? 0 : 1), iteration);
        const double step = std::exp(adapted ? adapted->log : 0) * random.normal();
        plan.replaced = site;
        plan.replacement.real = adds ? value + step : value * std::exp(step);
        logRatio = adds ? 0 : step;
        if (!isWalkable(value) || !isWalkable(plan.replacement.real))
          return judge(iteration, adapted, false, kDead);
      } else {
        plan.redrawFrom = site;
        plan.redrawTo = kind < 0 ? trace.size() : site + 1;
      }
    }

    // Draws that are made anew or dropped cancel against the proposal's own density.
    const ReplayResult result = execute(random, plan, false);
    logRatio += gainOf(result, iteration);
    if (trace.size() != proposed_->trace.size())
      logRatio += std::log(double(trace.size()) / double(proposed_->trace.size()));
    const bool accepted = result.logWeight != kDead && random.accepts(logRatio);
    if (accepted) std::swap(current_, proposed_);
    judge(iteration, adapted, accepted, logRatio);
  }

  int64_t deathSite() const override { return replay_.deathSite(); }
  int64_t particles() const override { return 1; }
  const Row& row() const override { return current_->row; }
  double logDensity() const override { return current_->logWeight + current_->logPrior; }
  double harshest() const override { return current_->harshest; }
  void describe(Draws& draws) const override { draws.rates.emplace_back("acceptance", accepted_.value()); }

 private:
  struct State {
    Row row;
    Trace trace;
    double logWeight = 0;
    double logPrior = 0;
    double harshest = 0;
  };

  void stepTogether(Random& random, const Iteration& iteration) {
    together_.log = std::min(together_.log, 0.0);  // no further than the archive reaches
    const Trace* shifted =
        archive_.shifted(current_->trace, std::exp(together_.log) * random.normal(), random);
    if (!shifted) return judge(iteration, &together_, false, kDead);
    const ReplayResult result =
        execute(random, {.source = shifted, .drawsMissing = false, .shifted = true}, false);
    const double logRatio = gainOf(result, iteration);
    const bool accepted = result.logWeight != kDead && makeSameDraws(current_->trace, proposed_->trace) &&
                          random.accepts(logRatio);
    if (accepted) std::swap(current_, proposed_);
    judge(iteration, &together_, accepted, logRatio);
  }

  double gainOf(const ReplayResult& result, const Iteration& iteration) const {
    return iteration.power * (result.logWeight - current_->logWeight) + result.reusedDensity -
           result.formerDensity;
  }

  ReplayResult execute(Random& random, const ReplayPlan& plan, bool prints) {
    const Origin origin{.run = &run_, .key = random.bits(), .prints = prints, .parameters = &parameters_};
    const ReplayResult result = replay_.run(origin, plan, proposed_->trace, proposed_->row);
    proposed_->logWeight = result.logWeight;
    proposed_->logPrior = result.keptDensity + result.reusedDensity + result.freshDensity;
    proposed_->harshest = replay_.harshest();
    return result;
  }

  void judge(const Iteration& iteration, StepSize* adapted, bool accepted, double logRatio) {
    accepted_.count(iteration, accepted ? 1 : 0);
    if (adapted && iteration.warmsUp()) adapted->learn(accepted, logRatio);
  }

  // Null for a site that warm-up did not see.
  StepSize* stepSize(uint64_t key, const Iteration& iteration) {
    if (iteration.warmsUp() && sizes_.size() < kMostAdapted) return &sizes_[key];
    const auto found = sizes_.find(key);
    return found == sizes_.end() ? nullptr : &found->second;
  }

  Run& run_;
  ParameterValues parameters_;
  Replay replay_;
  std::array<State, 2> states_;
  State* current_ = states_.data();
  State* proposed_ = &states_[1];
  std::unordered_map<uint64_t, StepSize> sizes_;
  Archive archive_;
  StepSize together_;
  Rate accepted_;
  size_t passed_ = 0;  // of the search for a start
  size_t stalls_ = 0;
};

}  // namespace

Outcome runLmh(Job& job) {
  return runChains(job, false, [&](int64_t, Workers*) { return std::make_unique<SingleSiteChain>(job); });
}

}  // namespace shoal::rt
