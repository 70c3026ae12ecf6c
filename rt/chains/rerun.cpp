#include "rt/chains/rerun.h"

#include <cmath>

namespace shoal::rt {
namespace {

void append(Trace& trace, std::span<const Choice> choices) {
  for (size_t i = 0; i < choices.size(); ++i) {
    const Choice& choice = choices[i];
    if (i == 0 || choice.address != choices[i - 1].address) {
      // So that a draw that was rounded onto a pole may stay there.
      trace.add(choice.address).logDensity = HUGE_VAL;
    }
    if (choice.kind != Choice::Kind::Nothing)
      trace.addLeaf(choice.value, choice.kind == Choice::Kind::Reference);
  }
}

}  // namespace

Rerun::Rerun(Job& job)
    : run_(*job.run(Variant::Form::Replay)), replay_(run_.program()), row_(job.schema, run_.program()) {}

void Rerun::load(std::span<const Choice> choices, std::span<const Choice> more) {
  source_.clear();
  append(source_, choices);
  firstOfRest_ = source_.size();
  append(source_, more);
}

double Rerun::scoreOthers(ParameterValues& parameters, size_t draw, std::optional<uint64_t> key) {
  return run(parameters, {.redrawFrom = draw, .redrawTo = key ? draw + 1 : draw}, draw, draw + 1,
             key.value_or(0));
}

double Rerun::run(ParameterValues& parameters, ReplayPlan plan, size_t omitFrom, size_t omitTo,
                  uint64_t key) {
  plan.source = &source_;
  plan.drawsMissing = false;
  double total =
      replay_.run({.run = &run_, .key = key, .prints = false, .parameters = &parameters}, plan, made_, row_)
          .logWeight;
  if (total == kDead || made_.size() != source_.size()) return kDead;
  for (size_t i = 0; i < made_.size(); ++i) {
    if (made_[i].address != source_[i].address) return kDead;
    if ((i < omitFrom || i >= omitTo) && std::isfinite(made_[i].logDensity)) total += made_[i].logDensity;
  }
  return total;
}

}  // namespace shoal::rt
