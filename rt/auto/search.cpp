// Each method that might do has a forecast of what it would cost to meet the goal, and the next round goes to
// the lowest. A method that stalls raises its own forecast, so the others get their turn. Costs are counted;
// the clock only cuts short a round that would not fit.
#include "rt/auto/search.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>

#include "rt/auto/advice.h"
#include "rt/auto/effort.h"
#include "rt/auto/filter.h"
#include "rt/heap/memory.h"
#include "rt/methods/run.h"
#include "rt/output/wording.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr int64_t kMostEnumeratedRuns = 250'000;
constexpr double kMargin = 1.4;  // on a shortfall, which is itself an estimate
constexpr double kLeastGrowth = 1.3;
constexpr double kMostGrowth = 16;
constexpr double kErrorOfGoodSweep = 0.5;  // in its log evidence
constexpr double kMostDraws = 1 << 24;
constexpr double kMostLateScalars = 5e6;  // that are worth summarising after the time is up
constexpr double kShareOfTime = 0.8;      // of what is left, that a round is planned to take

// In steps of a particle.
constexpr double kWorthOfSweeps = 3e8;    // over chains: they give the evidence, and weigh separate modes
constexpr double kWorkOfSummarising = 4;  // one variable of one draw
constexpr double kMostFruitlessWork = 3e8;

constexpr double kFirstRoundsOfChains = 3;  // what they usually need, in units of their first round
constexpr double kHandicapOfRank = 4;
constexpr double kEssOfStall = 5;
constexpr double kHandicapOfStall = 8;
constexpr double kMostWorthOfSweeps = 4e6;  // in particles, each of which also takes memory
constexpr double kDrawsInFirstRound = 20;   // that `lmh` has the iterations to mix
constexpr int64_t kWarmupOfPilot = 15;      // enough for `pmmh` to leave its prior
constexpr int64_t kFewestWalkingParticles = 128;
constexpr double kShareOfPilot = 0.1;        // of the time that is left
constexpr double kShareOfFirstChains = 0.5;  // so that one method cannot shut out the others

struct Candidate {
  Settings next;
  double forecast = 0;
  double unitCost = 1;
  int rounds = 0;
  bool open = true;
};

// Diagnostics cut all chains to the length of the shortest.
void dropShortChains(Outcome& outcome) {
  if (!outcome.chains) return;
  size_t longest = 0;
  for (const Draws& chain : outcome.sweeps) longest = std::max(longest, chain.weights.size());
  std::erase_if(outcome.sweeps, [&](const Draws& chain) { return 2 * chain.weights.size() < longest; });
}

class Search {
 public:
  Search(Study& study, const Settings& asked, const Goal& goal)
      : study_(study),
        schema_(study.schema()),
        asked_(asked),
        goal_(goal),
        budget_(goal.seconds.value_or(kDefaultSeconds), study.progress(), asked.ranks) {
    hints_.nestedNoise = schema_.nestsParticles;
    for (size_t index = 0; index < schema_.parameters.size(); ++index)
      hints_.walks |= isWalked(schema_, asked, index);
  }

  Conclusion run(Method method);

 private:
  bool needsFilter() const { return !schema_.tracks.empty() || !study_.run().output.trace.empty(); }
  bool mayUseChains() const;
  double stepsOfRun() const { return double(std::max(halt_.course.checkpoints(), study_.rowsOfData())) + 4; }
  double shareOfTime(const Candidate& candidate) const;
  int nextLook() const { return int(rounds_.size()) + 1; }
  Candidate* cheapest();

  void enumerate();
  void attempt(Candidate& candidate);
  void play(Candidate& candidate);
  void pilot(Candidate& candidate);
  void fitToTime(Candidate& candidate);
  void plan(Candidate& candidate, const Conclusion& conclusion, const Appraisal& appraisal, double seconds,
            double headroom);
  void grow(Candidate& candidate, double factor, double seconds, double headroom);
  void surviveExtinction(Candidate& candidate, int64_t formerCheckpoints, double seconds, double headroom);
  void addChains(const std::vector<Method>& methods);
  void keep(Conclusion conclusion, const Appraisal& appraisal);
  void salvage();

  Study& study_;
  const Schema& schema_;
  const Settings& asked_;
  const Goal& goal_;
  Budget budget_;
  std::deque<Candidate> candidates_;
  GrowthHints hints_;
  Witness witness_;
  Halt halt_;
  std::vector<Conclusion::Round> rounds_;
  double secondsOfUnit_ = 0;  // of cost, in the latest round
  std::optional<Conclusion> best_;
  Appraisal ofBest_;
  std::exception_ptr extinction_;
};

// Chains give no evidence, and would all share one random answer to a query.
bool Search::mayUseChains() const {
  const bool reports = !schema_.leaves(schema_.result).empty() || !schema_.passerts.empty();
  return asked_.method == Method::Auto && !goal_.statesParticles && !goal_.statesRepeat &&
         !goal_.statesChainEffort() && reports && !needsFilter() && !schema_.nestsParticles;
}

Candidate* Search::cheapest() {
  Candidate* found = nullptr;
  for (Candidate& candidate : candidates_)
    if (candidate.open && (!found || candidate.forecast < found->forecast)) found = &candidate;
  return found;
}

double Search::shareOfTime(const Candidate& candidate) const {
  if (candidate.rounds > 0 || candidate.next.method == Method::Enumerate) return 1;
  if (!runsChains(candidate.next.method)) return kShareOfTime;  // a little is left for `salvage`
  const auto isRival = [&](const Candidate& other) { return other.open && &other != &candidate; };
  return std::ranges::any_of(candidates_, isRival) ? kShareOfFirstChains : 1;
}

void Search::enumerate() {
  Settings settings = firstEffort(Method::Enumerate, asked_, goal_, hints_);
  settings.mostRuns = kMostEnumeratedRuns;
  std::optional<Outcome> outcome;
  try {
    outcome = study_.infer(settings, budget_, 0.5);
  } catch (const Error& error) {
    // Only some ways to be infinite are known before the run, and each has its own refusal.
    if (!isOutOfMemory(error) && std::string_view(error.what()).find(" enumerate") == std::string_view::npos)
      throw;
    study_.printAgain();
  }
  if (outcome) keep(study_.conclude(settings, std::move(*outcome), 0), {});
}

// A method that Shoal chose may not suit the model, which is no fault of the user's.
void Search::attempt(Candidate& candidate) {
  try {
    play(candidate);
  } catch (const Error& error) {
    const bool optional = &candidate != &candidates_.front() || (best_ && isOutOfMemory(error));
    if (!optional) throw;
    candidate.open = false;
    halt_.refusals.push_back({error.diagnostics.front().where,
                              format("{} could not go on: {}", nameOf(candidate.next.method), error.what())});
  }
}

void Search::play(Candidate& candidate) {
  const Method method = candidate.next.method;
  study_.compile(candidate.next);
  if (std::ranges::count(halt_.tried, method) == 0) {
    halt_.tried.push_back(method);
    if (&candidate != &candidates_.front()) {
      if (method == Method::Pmmh) pilot(candidate);
      if (cheapest() != &candidate) return;
    }
  }
  if (candidate.rounds == 0 && &candidate != &candidates_.front()) fitToTime(candidate);
  const Settings settings = candidate.next;
  const bool surveys = !runsChains(method) && method != Method::Enumerate && candidate.rounds == 0;
  const int64_t formerCheckpoints = halt_.course.checkpoints();
  if (surveys) halt_.course = {};
  const size_t memory = memoryInUse();
  takePeakMemory();
  const double before = budget_.secondsLeft();
  std::optional<Outcome> outcome;
  try {
    outcome = study_.infer(settings, budget_, shareOfTime(candidate), surveys ? &halt_.course : nullptr);
  } catch (const Error& error) {
    if (!isExtinction(error) || runsChains(method) || method == Method::Enumerate) throw;
    extinction_ = std::current_exception();
    return surviveExtinction(candidate, formerCheckpoints, before - budget_.secondsLeft(),
                             budget_.memoryHeadroom(memory, 0));
  }
  if (!outcome || outcome->partial) {
    candidate.open = false;
    halt_.cause = Halt::Cause::Time;
    if (!outcome || (candidate.rounds > 0 && drawsOf(settings) * hints_.scalars > kMostLateScalars)) return;
    dropShortChains(*outcome);
  }
  ++candidate.rounds;
  Conclusion conclusion = study_.conclude(settings, std::move(*outcome), nextLook());
  if (conclusion.outcome.chains) witness_.markExact(conclusion);
  const Appraisal appraisal = appraise(conclusion, witness_);
  if (!conclusion.outcome.chains) witness_.hear(conclusion, appraisal);
  rounds_.push_back({method, conclusion.outcome.particles, sizeOf(settings), appraisal.shortfall()});
  if (candidate.open) {
    plan(candidate, conclusion, appraisal, before - budget_.secondsLeft(),
         budget_.memoryHeadroom(memory, drawsOf(settings)));
  }
  keep(std::move(conclusion), appraisal);
}

// Only a run shows how many particles `pmmh` needs.
void Search::pilot(Candidate& candidate) {
  Settings settings = candidate.next;
  settings.chains = settings.samples = settings.thin = 1;
  settings.warmup = kWarmupOfPilot;
  std::optional<Outcome> outcome = study_.infer(settings, budget_, kShareOfPilot);
  candidate.open = outcome.has_value();
  if (!outcome) return;
  // A chain that picks a few particles where its likelihood is smooth sticks where that is rougher.
  if (outcome->particles > 1 && outcome->particles < kFewestWalkingParticles)
    candidate.next.particles = outcome->particles = kFewestWalkingParticles;
  const double cost = unitCost(settings, *outcome, halt_.course.checkpoints());
  candidate.forecast +=
      kFirstRoundsOfChains * sizeOf(candidate.next) * (cost - std::exchange(candidate.unitCost, cost));
}

// The first round of a chain method, if it could not finish.
void Search::fitToTime(Candidate& candidate) {
  const double fit = kShareOfTime / 2 * budget_.secondsLeft() /
                     (secondsOfUnit_ * candidate.unitCost * sizeOf(candidate.next));
  hints_.ess = 0;
  if (fit < 1) candidate.next = scaledEffort(candidate.next, fit, goal_, hints_);
}

void Search::plan(Candidate& candidate, const Conclusion& conclusion, const Appraisal& appraisal,
                  double seconds, double headroom) {
  const Settings& settings = conclusion.settings;
  const Outcome& outcome = conclusion.outcome;
  candidate.unitCost = unitCost(settings, outcome, halt_.course.checkpoints());
  const double cost = candidate.unitCost * sizeOf(settings);
  secondsOfUnit_ = seconds / cost;
  hints_.sweepsAgree = outcome.logEvidenceError.value_or(0) * std::sqrt(settings.repeat) < kErrorOfGoodSweep;
  hints_.ess = appraisal.leastEss;
  hints_.scalars = double(1 + conclusion.summary.variables.size() + 4 * conclusion.summary.assertions.size());
  const double shortfall = appraisal.shortfall();
  double factor = kMargin * shortfall;
  if (shortfall <= 1 || appraisal.doubt == Doubt::UnsettledQuery) {
    const double summarising = kWorkOfSummarising * drawsOf(settings) * hints_.scalars;
    factor = outcome.unsettledQuery ? 0 : wishedGrowth(conclusion, cost * stepsOfRun() + summarising);
    for (Candidate& other : candidates_) other.open = &other == &candidate && factor > 0;
    if (factor == 0) return;
  }
  // An ESS of a few draws says only that the work needed is at least that much.
  const bool stalls = !outcome.chains && candidate.rounds > 1 && appraisal.leastEss < kEssOfStall;
  candidate.forecast = cost * factor * (stalls ? kHandicapOfStall : 1);
  if (!best_ || shortfall < ofBest_.shortfall() || best_->settings.method == settings.method)
    halt_.secondsNeeded = seconds * factor;

  // A round's work is lost unless it is the last, so one that cannot be is kept well short of that.
  grow(candidate, factor > kMostGrowth ? factor / 4 : factor, seconds, headroom);
  // Sweeps that once met the goal and now do not have come upon a mode so remote that chains would miss it.
  const bool onceMet = std::ranges::any_of(rounds_, [](const auto& round) { return round.shortfall <= 1; });
  // While only the evidence falls short, sweeps are worth their cost, since chains would give none.
  if (candidates_.size() == 1 && mayUseChains() && !onceMet && (appraisal.ofVariables > 1 || !candidate.open))
    addChains(chainMethodsFor(schema_, asked_, halt_.course, conclusion.summary.variables));
}

void Search::grow(Candidate& candidate, double factor, double seconds, double headroom) {
  const Settings latest = candidate.next;
  factor = std::min(factor, kMostGrowth);
  const double room = std::min(headroom, std::max(kMostDraws, 8 * latest.targetEss) / drawsOf(latest));
  // Chains are thinned, so they often grow without keeping more.
  if (drawsOf(scaledEffort(latest, factor, goal_, hints_)) > room * drawsOf(latest))
    factor = std::min(factor, room);
  const double fit = kShareOfTime * budget_.secondsLeft() / seconds;
  if (fit < factor) halt_.cause = Halt::Cause::Time;
  factor = std::min(factor, fit);
  if (factor >= kLeastGrowth) candidate.next = scaledEffort(latest, factor, goal_, hints_);
  candidate.open = sizeOf(candidate.next) > sizeOf(latest);
}

// More particles may get through, unless the data are impossible. Sweeps that get no further suggest that.
void Search::surviveExtinction(Candidate& candidate, int64_t formerCheckpoints, double seconds,
                               double headroom) {
  const int64_t checkpoints = halt_.course.checkpoints();
  const double fruitless = kMostFruitlessWork / (sizeOf(candidate.next) * stepsOfRun());
  secondsOfUnit_ = seconds / sizeOf(candidate.next);
  grow(candidate, checkpoints > formerCheckpoints ? kMostGrowth : fruitless, seconds, headroom);
  // The start of `lmh` is a search, which can pass observations one at a time.
  if (!candidate.open && checkpoints > 0 && candidates_.size() == 1 && mayUseChains())
    addChains({Method::Lmh});
}

void Search::addChains(const std::vector<Method>& methods) {
  const int64_t checkpoints = halt_.course.checkpoints();
  // With no checkpoint, the likelihood of the parameters is usually exact.
  const Outcome guess{.particles = checkpoints <= 1 ? 1 : 0};
  double ofRank = 1;
  for (const Method method : methods) {
    const Settings settings = firstEffort(method, asked_, goal_, hints_);
    const double cost = unitCost(settings, guess, 0);
    // An iteration of `lmh` changes one draw, and there are about as many of those as checkpoints.
    const double handicap =
        method == Method::Lmh ? std::max(1.0, double(checkpoints) / kDrawsInFirstRound) : ofRank;
    const double forecast = kFirstRoundsOfChains * handicap * cost * sizeOf(settings) +
                            std::min(kWorthOfSweeps / stepsOfRun(), kMostWorthOfSweeps);
    const bool first = candidates_.size() == 1;
    candidates_.push_back(
        {settings, first ? forecast : std::max(forecast, 2 * candidates_.back().forecast), cost});
    ofRank *= kHandicapOfRank;
  }
}

// A larger round overrules a smaller one of its method, which may have been lucky. One whose replicates
// cannot be compared says less than any whose can.
void Search::keep(Conclusion conclusion, const Appraisal& appraisal) {
  if (best_ && appraisal.doubt == Doubt::FewReplicates) return;
  const bool overrules =
      ofBest_.doubt == Doubt::FewReplicates ||
      (best_ && best_->settings.method == conclusion.settings.method && !conclusion.outcome.partial);
  if (best_ && !overrules && appraisal.shortfall() > ofBest_.shortfall()) return;
  best_ = std::move(conclusion);
  ofBest_ = appraisal;
}

// The model is too slow for a sweep of the usual size, but a few draws say more than none.
void Search::salvage() {
  Settings settings = candidates_.front().next;
  if (runsChains(settings.method) || settings.method == Method::Enumerate || goal_.statesParticles) return;
  settings.particles = 2;
  if (!goal_.statesRepeat) settings.repeat = 5000;
  try {
    if (std::optional<Outcome> outcome = study_.infer(settings, budget_, 1)) {
      Conclusion conclusion = study_.conclude(settings, std::move(*outcome), nextLook());
      const Appraisal appraisal = appraise(conclusion, witness_);
      keep(std::move(conclusion), appraisal);
    }
  } catch (const Error& error) {
    if (!isExtinction(error)) throw;
  }
}

Conclusion withoutDraws(const Settings& settings, const Budget& budget) {
  if (budget.interrupted()) throw Interrupted();
  Conclusion conclusion{
      .outcome = {.method = settings.method, .partial = true}, .settings = settings, .unmet = true};
  conclusion.outcome.warnings.push_back(
      {{},
       format("there were no draws to report within {} s", budget.seconds()),
       "allow more time with --max-time, or look for a loop that never ends"});
  return conclusion;
}

Conclusion Search::run(Method method) {
  const bool isFree = method == Method::Auto && !goal_.statesParticles && !goal_.statesRepeat;
  if (isFree && !schema_.drawsInfinite && !schema_.nestsParticles && !needsFilter()) enumerate();
  if (!best_)
    candidates_.push_back(
        {firstEffort(method == Method::Auto ? Method::Smc : method, asked_, goal_, hints_)});
  while (Candidate* candidate = cheapest()) {
    if (budget_.secondsLeft() == 0) {
      halt_.cause = Halt::Cause::Time;
      break;
    }
    attempt(*candidate);
  }
  if (!best_ && extinction_) std::rethrow_exception(extinction_);
  if (!best_ && budget_.secondsLeft() > 0) salvage();
  if (!best_) return withoutDraws(candidates_.front().next, budget_);

  halt_.seconds = budget_.seconds();
  if (budget_.interrupted()) halt_.cause = Halt::Cause::Interruption;
  passVerdict(study_, *best_, ofBest_, halt_);
  best_->command = commandRepeating(study_, best_->settings);
  best_->outcome.seconds = study_.seconds();
  best_->rounds = std::move(rounds_);
  return std::move(*best_);
}

}  // namespace

Conclusion investigate(Study& study, const Settings& asked, const Goal& goal) {
  const Budget budget(goal.seconds.value_or(INFINITY), study.progress(), asked.ranks);
  Settings settings = asked;
  const bool choosesChains = asked.method == Method::Auto && goal.statesChainEffort();
  if (choosesChains)
    settings.method = chainMethodsFor(study.schema(), asked, study.survey(asked, budget), {}).front();
  if (goal.grows(asked.method)) {
    Conclusion conclusion = Search(study, asked, goal).run(settings.method);
    addFilter(study, budget, conclusion);
    return conclusion;
  }

  if (settings.method == Method::Auto) settings.method = Method::Smc;
  std::optional<Outcome> outcome = study.infer(settings, budget, 1);
  if (!outcome) return withoutDraws(settings, budget);
  Conclusion conclusion = study.conclude(settings, std::move(*outcome), 0);
  conclusion.remedies = remediesFor(study, conclusion, budget);
  if (choosesChains) conclusion.command = commandRepeating(study, settings);
  addFilter(study, budget, conclusion);
  return conclusion;
}

}  // namespace shoal::rt
