// The course of a sweep: its start and end, running the queue, checkpoints and resampling.
#include "rt/population/population.h"

#include <algorithm>
#include <cmath>

#include "rt/heap/errors.h"
#include "rt/population/conditioning.h"

namespace shoal::rt {
namespace {

// The streams under a sweep's key. Launches take the numbers from 1 up.
constexpr uint64_t kHostStream = 0;
constexpr uint64_t kResamplingStreams = uint64_t{1} << 62;

}  // namespace

Population::Population(const Program& program, uint32_t particles, Workers* workers)
    : program_(program),
      blocks_(particles),
      workers_(workers ? *workers : alone_),
      columns_(blocks_, queue_, workers_),
      host_(program) {}

bool Population::sweep(const SweepPlan& plan, Entry entry, const Word* arguments, size_t results,
                       const std::function<void(std::span<Object* const>)>& conclude) {
  start(plan);
  results_.assign(results, Word{});
  runHost(entry, arguments);
  flush(Sums::Needed);
  const bool survived = !dead();
  if (survived) {
    report(0, false);
    conclude({reinterpret_cast<Object* const*>(results_.data()), results});
  }
  deathSite_ = extinct_ ? lastDeath_.second : host_.death;
  finish();
  return survived;
}

void Population::start(const SweepPlan& plan) {
  plan_ = &plan;
  hostFrame_ = static_cast<const char*>(__builtin_frame_address(0));
  host_.start(plan.origin);
  host_.random = subkey(plan.origin.key, kHostStream);
  host_.population = this;
  host_.generation = columns_.generation();
  launches_ = resamplings_ = firstLiving_ = 0;
  resampledEvidence_ = reportedEvidence_ = reportedHostWeight_ = 0;
  lastDeath_ = {};
  harshness_ = {};
  rehearsal_.reset();
  lastSums_ = {double(particles()), 0};
  weightsAreReset_ = weighing_ = checkpointIsDue_ = extinct_ = false;
  sumsAreCurrent_ = true;
}

// An error of host code counts only if some particle was left to reach it.
void Population::runHost(Entry entry, const Word* arguments) {
  try {
    entry(&host_, arguments, results_.data());
  } catch (...) {
    if (!consistent_ || survives()) rethrowAt(&host_);
  }
}

void Population::finish() {
  for (const Word& result : results_) release(result.object);
  columns_.reclaimAll();
  variables_.clear();
  host_.clearVariables();
  flush(Sums::NotNeeded);
  columns_.restart();
}

void Population::createParticles() {
  if (!variables_.empty()) return;  // the host has opened one
  if (!weights_) weights_.emplace(blocks_);
  findings_.resize(blocks_.count());
  weightsAreReset_ = true;
  sumsAreCurrent_ = false;
  for (uint32_t k = 0; k < program_.variables - program_.lateVariables; ++k)
    variables_.push_back(columns_.zeros(program_.variableKinds[k] == Argument::Objects));
  variables_.resize(program_.variables);
  pointAtVariables();
}

void Population::openVariable(size_t variable) {
  createParticles();
  if (__atomic_load_n(&variableData_[variable], __ATOMIC_ACQUIRE)) return;
  Word* data = columns_.open(variables_[variable], program_.variableKinds[variable] == Argument::Objects);
  __atomic_store_n(&variableData_[variable], data, __ATOMIC_RELEASE);
}

void Population::pointAtVariables() {
  variableData_.clear();
  for (StoredColumn* variable : variables_) variableData_.push_back(variable ? variable->data : nullptr);
}

bool Population::dead() const {
  for (const Lane* lane = &host_; lane; lane = lane->outer)
    if (lane->logWeight == kDead) return true;
  return false;
}

bool Population::survives() {
  flush(Sums::NotNeeded);
  return !dead();
}

void Population::flush(Sums sums) {
  const bool summing = sums == Sums::Needed && !sumsAreCurrent_ && !extinct_;
  if (queue_.empty() && !summing) return columns_.settle();

  Particle model = host_;
  model.logWeight = 0;
  model.printing = plan_->origin.prints ? firstLiving_ : kNoSlot;
  model.logWeights = weights_->logs();
  model.variables = variableData_.data();
  consistent_ = false;
  workers_.forEach(blocks_.count(), flushPace_, [&](size_t block) {
    if (model.stop->load(std::memory_order_relaxed)) throw Interrupted();
    if (weightsAreReset_) weights_->reset(blocks_[block]);
    Particle lane = model;
    lane.stackLimit = stackLimit();
    const bool watched = block == 0 && plan_->watchesWeights && harshness_.needsWatching();
    findings_[block] = queue_.run(lane, blocks_[block], watched ? &harshness_ : nullptr);
    if (summing) {
      weights_->sum(block);
    } else if (weighing_) {
      weights_->findGreatest(block);
    }
  });
  consistent_ = true;
  queue_.clear();
  columns_.settle();
  weightsAreReset_ = false;

  if (std::exchange(weighing_, false)) {
    for (const Findings& findings : findings_) lastDeath_ = std::max(lastDeath_, findings.lastDeath);
    extinct_ = weights_->allDead();
  }
  if (dead() || extinct_) host_.logWeight = kDead;
  if (summing && !extinct_) {
    weights_->combine();
    sumsAreCurrent_ = true;
    harshness_.sum(weights_->logMean() - lastSums_.logMean, weights_->ess(), particles());
    lastSums_ = {weights_->ess(), weights_->logMean()};
  }
}

double Population::logEvidence() const { return resampledEvidence_ + lastSums_.logMean + host_.logWeight; }

double Population::logShare(uint32_t slot) const {
  return launches_ > 0 ? weights_->logs()[slot] - lastSums_.logMean - std::log(particles()) : 0;
}

void Population::report(int64_t site, bool resampled) {
  if (!plan_->step) return;
  const double evidence = logEvidence();
  plan_->step({Location::unpack(site), lastSums_.ess, evidence - reportedEvidence_, resampled});
  reportedEvidence_ = evidence;
  reportedHostWeight_ = host_.logWeight;
}

void Population::checkpoint(int64_t site) {
  poll(plan_->progress);
  if (rehearsal_) return;
  if (!std::exchange(checkpointIsDue_, false)) {
    if (host_.logWeight != reportedHostWeight_ && !dead()) report(site, false);
    return;
  }
  if (!plan_->resamples && !plan_->step) return;
  flush(Sums::Needed);
  if (dead()) return;
  const bool joins = conditioning() && conditioning()->joinsAtCheckpoint() && retains();
  const bool resampling = joins || (plan_->resamples && lastSums_.ess < 0.5 * particles());
  report(site, resampling);
  if (!resampling) return;
  if (!retains()) return resample(std::nullopt);
  resample(joins ? conditioning()->join(*weights_) : conditioning()->lineages().retainedSlot());
}

bool Population::retains() const {
  if (!conditioning()) return false;
  const Lineages& lineages = conditioning()->lineages();
  return lineages.retains() && weights_->logs()[lineages.retainedSlot()] != kDead;
}

void Population::resample(std::optional<uint32_t> retainedParent) {
  consistent_ = false;
  ++resamplings_;
  std::optional<Descent> descent;
  if (conditioning()) descent = conditioning()->descend(*weights_, retainedParent);
  const double offset =
      descent ? descent->offset
              : double(subkey(plan_->origin.key, kResamplingStreams + resamplings_) >> 11) * 0x1p-53;
  uint32_t* firstChild = columns_.advance();
  workers_.forEach(blocks_.count(), resamplingPace_, [&](size_t block) {
    uint32_t end = weights_->placeOffspring(block, offset, firstChild);
    if (descent) end = descent->enforce(blocks_[block], firstChild, end);
    columns_.countOffspring(blocks_[block], firstChild, end);
  });

  const Runs runs{firstChild, particles()};
  if (plan_->keepsGenealogy) {
    if (resamplings_ == 1) splits_.assign(padded(particles()), 0);
    spareSplits_.resize(splits_.size());
    queue_.push(Queue::Split{runs, {splits_.data(), spareSplits_.data(), resamplings_}});
    splits_.swap(spareSplits_);
  }
  if (conditioning()) conditioning()->resample(*weights_, runs, queue_);
  columns_.permute(runs);
  pointAtVariables();
  host_.generation = columns_.generation();
  resampledEvidence_ += lastSums_.logMean;
  lastSums_ = {double(particles()), 0};
  firstLiving_ = 0;
  weightsAreReset_ = true;
  sumsAreCurrent_ = false;
  consistent_ = true;
}

bool Population::any(StoredColumn* flags) {
  if (flags->form == StoredColumn::Form::Splat) return flags->value.integer != 0 && survives();
  queue_.push(Queue::Any{columns_.read(flags)});
  columns_.endReading();
  // A checkpoint that is due usually follows, and would otherwise take a pass of its own.
  flush(checkpointIsDue_ && plan_->resamples ? Sums::Needed : Sums::NotNeeded);
  return !dead() && std::ranges::any_of(findings_, &Findings::any);
}

void Population::track(size_t track, std::span<Object* const> leaves) {
  if (!plan_->track) return;
  flush(Sums::Needed);
  if (!dead()) plan_->track(track, draws(leaves));
}

}  // namespace shoal::rt
