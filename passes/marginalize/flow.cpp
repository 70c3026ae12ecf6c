#include "passes/marginalize/flow.h"

#include <bit>

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

// Calls `step` on each slot, and again on each that it asks for.
template <class Step>
void propagate(Slot count, Step&& step) {
  std::vector<Slot> pending;
  for (Slot slot = count; slot-- > 0;) pending.push_back(slot);
  while (!pending.empty()) {
    const Slot slot = pending.back();
    pending.pop_back();
    step(slot, pending);
  }
}

template <class Bits>
bool include(Bits& bits, Bits more) {
  const Bits before = bits;
  bits |= more;
  return bits != before;
}

}  // namespace

Slot Flow::of(const Value* value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? kNoSlot : found->second;
}

bool Flow::carries(const Edge& edge) const {
  return !edge.cut && forward(edge.step, kind(edge.from)) & kind(edge.to);
}

const Edge* Flow::passing(const Op& op, size_t operand) const {
  const auto found = arithmetic_.find(&op);
  if (found == arithmetic_.end() || operand >= found->second.size()) return nullptr;
  const Edge& edge = edges_[found->second[operand]];
  return carries(edge) ? &edge : nullptr;
}

const Site* Flow::siteAt(const Op& op) const {
  const auto found = siteIndex_.find(&op);
  return found == siteIndex_.end() ? nullptr : &sites_[found->second];
}

const Link* Flow::parent(const Site& site, Kinds kinds) const {
  for (const Link& link : site.links)
    if (!link.cut && kind(link.slot) & link.pair->kind & kinds) return &link;
  return nullptr;
}

void Flow::solve() {
  do {
    findWanted();
    findKinds();
  } while (cutProducts() || settleConflicts());
  findForms();
}

void Flow::findWanted() {
  for (SlotInfo& slot : slots_) slot.wanted = 0;
  for (const Site& site : sites_) {
    if (!site.refusal.empty()) slots_[site.drawn].allowed = 0;
    // Once particles are weighed, a parameter of drawn children would collapse as one of observed children
    // does. A Gaussian that only has drawn children is a state, which is drawn afresh anyway.
    for (const Link& link : site.links)
      if (!link.cut && (site.op->code == Code::Observe || (weighs_ && link.pair->kind != kGaussian)))
        slots_[link.slot].wanted |= link.pair->kind;
  }
  propagate(slotsInAll(), [&](Slot at, std::vector<Slot>& pending) {
    SlotInfo& slot = slots_[at];
    slot.wanted &= slot.allowed;
    if (!slot.wanted) return;
    for (const size_t index : slot.in) {
      const Edge& edge = edges_[index];
      SlotInfo& from = slots_[edge.from];
      if (!edge.cut && include(from.wanted, backward(edge.step, slot.wanted) & from.allowed))
        pending.push_back(edge.from);
    }
  });
}

void Flow::findKinds() {
  for (SlotInfo& slot : slots_) slot.kind = kConcrete;
  for (Site& site : sites_) {
    site.symbolic = site.prior && slots_[site.drawn].wanted & site.prior->kind;
    if (site.symbolic) slots_[site.drawn].kind = site.prior->kind;
  }
  propagate(slotsInAll(), [&](Slot at, std::vector<Slot>& pending) {
    for (const size_t index : slots_[at].out) {
      const Edge& edge = edges_[index];
      SlotInfo& to = slots_[edge.to];
      if (!edge.cut && edge.step != Step::Parent &&
          include(to.kind, forward(edge.step, kind(at)) & to.allowed))
        pending.push_back(edge.to);
    }
  });
}

// Only one factor of a product stays symbolic: one that an observation wants, and of those the later, which
// in a series is the state and not its coefficient.
bool Flow::cutProducts() {
  bool changed = false;
  for (const auto& [op, operands] : arithmetic_) {
    // A matrix stays symbolic as a whole only if its elements are not.
    if (Edge& whole = edges_[operands[0]]; op->code == Code::Call && carries(whole) && kind(whole.to + 2))
      whole.cut = changed = true;
    if (operands.size() < 2) continue;
    Edge& left = edges_[operands[0]];
    Edge& right = edges_[operands[1]];
    if (left.step == Step::Shift || !carries(left) || !carries(right)) continue;
    const auto merit = [&](const Edge& edge) {
      return std::pair((forward(edge.step, kind(edge.from)) & slots_[edge.to].wanted) != 0, edge.from);
    };
    (merit(left) < merit(right) ? left : right).cut = changed = true;
  }
  return changed;
}

bool Flow::settleConflicts() {
  bool changed = false;
  for (SlotInfo& slot : slots_) {
    if (std::popcount(slot.kind) < 2) continue;
    slot.allowed =
        1U << unsigned(std::countr_zero(slot.kind & slot.wanted ? slot.kind & slot.wanted : slot.kind));
    changed = true;
  }
  return changed;
}

void Flow::findForms() {
  for (SlotInfo& slot : slots_) {
    slot.mixed = slot.opaque || (!slot.stored && !slot.kind);
    slot.transformed = false;
  }
  for (const Site& site : sites_)
    if (site.symbolic) slots_[site.drawn].mixed = false;
  propagate(slotsInAll(), [&](Slot at, std::vector<Slot>& pending) {
    const SlotInfo& from = slots_[at];
    for (const size_t index : from.out) {
      const Edge& edge = edges_[index];
      const bool carried = carries(edge);
      if (edge.step == Step::Parent || (edge.step != Step::Copy && !carried)) continue;
      SlotInfo& to = slots_[edge.to];
      const bool mixed = include(to.mixed, from.mixed || (from.kind && !carried));
      if (include(to.transformed, carried && (from.transformed || edge.step != Step::Copy)) || mixed)
        pending.push_back(edge.to);
    }
  });
}

}  // namespace shoal::passes::conjugate
