#include "passes/marginalize/notes.h"

#include <algorithm>

#include "support/format.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

constexpr size_t kMaxSearched = 256;  // slots for each draw, which keeps the notes linear

constexpr const char* kUnreached = "not marginalised: no conjugate observation reaches it";

std::string describe(const Flow& flow, const Op& op) {
  const auto what = [&]() -> std::string {
    if (const Site* site = flow.siteAt(op)) return format("a parameter of {}", builtBy(*site->make));
    switch (op.code) {
      case Code::Mul: return "a product";
      case Code::Div: return "a quotient";
      case Code::Add:
      case Code::Sub: return "a sum";
      case Code::Pow: return "a power";
      case Code::Eq:
      case Code::Ne:
      case Code::Lt:
      case Code::Le: return "a comparison";
      case Code::Return: return "the result";
      case Code::Weigh: return "a factor";
      case Code::Length:
      case Code::Load: return "a part of the array";
      case Code::Make:
      case Code::Sample:
      case Code::Observe:
      case Code::Invoke: return "a distribution that has no rule";
      case Code::InferExact:
      case Code::InferSmc:
      case Code::CallOuter: return "an `infer`";
      case Code::Call: return scaledBy(*op.callee) ? "a product" : "a call";
      default:
        return op.has(kMath) || op.code == Code::Sqrt || op.code == Code::Abs || op.code == Code::Track
                   ? format("`{}`", info(op.code).name)
                   : "an operation";
    }
  };
  return op.where ? format("{} on line {}", what(), op.where.line) : what();
}

// The most telling use that needs a slot's value. A distribution says more than the check that comes before
// it.
const Op* firstNeed(const Flow& flow, Slot at, Kinds kind) {
  const auto takes = [&](const Link& link) {
    return link.slot == at && link.pair->kind == kind && !link.cut;
  };
  const auto isVague = [](const Op* op) { return op->code == Code::Return || op->code == Code::Abs; };
  const Op* first = nullptr;
  for (const Op* use : flow[at].uses) {
    const Site* child = flow.siteAt(*use);
    if (use->code == Code::Raise || (child && std::ranges::any_of(child->links, takes))) continue;
    const bool isDistribution = child || use->code == Code::Make;
    if (!first || (isVague(first) && use->code != Code::Return) ||
        (isDistribution && use->where.line == first->where.line))
      first = use;
  }
  return first;
}

// The nearest use at which a draw's kind goes no further. The result is named only if there is no other.
const Op* obstacle(const Flow& flow, const Site& site) {
  std::vector<std::pair<Slot, Kinds>> reached{{site.drawn, site.prior->kind}};
  std::set<Slot> seen{site.drawn};
  const Op* result = nullptr;
  for (size_t i = 0; i < reached.size() && i < kMaxSearched; ++i) {
    const auto [at, kind] = reached[i];
    if (const Op* use = firstNeed(flow, at, kind)) {
      // The check of a parameter begins with `abs`, and the distribution says more.
      if (use->code != Code::Return && use->code != Code::Abs) return use;
      if (!result || use->code == Code::Abs) result = use;
    }
    for (const size_t index : flow[at].out) {
      const Edge& edge = flow.edges()[index];
      const Kinds next = edge.cut ? 0 : forward(edge.step, kind) & flow[edge.to].allowed;
      if (!next && edge.step != Step::Parent)
        return edge.step == Step::Copy && !flow[edge.to].uses.empty() ? flow[edge.to].uses[0] : edge.op;
      if (next && seen.insert(edge.to).second) reached.emplace_back(edge.to, next);
    }
  }
  return result;
}

std::string_view storeOf(const Group& group) {
  switch (group.tier) {
    case Group::Tier::Single: return "one belief";
    case Group::Tier::Table: return group.blocks ? "a table of Gaussian vectors" : "a table of beliefs";
    case Group::Tier::Graph: break;
  }
  return group.dense ? "a joint Gaussian" : "a graph of Gaussians";
}

std::string noteOn(const Flow& flow, const Groups& groups, const Site& site) {
  if (site.symbolic) {
    const Op* use = obstacle(flow, site);
    const std::string until =
        use && use->code != Code::Track ? "; drawn when needed by " + describe(flow, *use) : "";
    return format("marginalised: held as {}{}", storeOf(groups[groups.of(site.drawn)]), until);
  }
  std::string rules;
  for (const Link& link : site.links)
    if (flow.parent(site, link.pair->kind))
      rules += format("{}{}", rules.empty() ? "" : " and ", link.pair->title);
  if (!rules.empty())
    return format("marginalised: {}, {}",
                  site.op->code == Code::Sample ? "drawn from the predictive" : "weighed exactly", rules);
  if (!site.refusal.empty()) return format("not marginalised: {}", site.refusal);
  if (!site.prior) return {};
  const Op* use = obstacle(flow, site);
  if (!use || use->code == Code::Return) return kUnreached;
  return "not marginalised: needed by " + describe(flow, *use);
}

}  // namespace

void addNotes(Module& module, const Flow& flow, const Groups& groups) {
  std::set<int64_t> held;
  std::set<int64_t> explained;
  std::vector<std::pair<Location, std::string>> found;
  for (const Site& site : flow.sites()) {
    if (site.symbolic) held.insert(site.op->where.packed());
    found.emplace_back(site.op->where, noteOn(flow, groups, site));
    if (found.back().second != kUnreached) explained.insert(site.op->where.packed());
  }
  // A draw that is never made has no need to wait.
  std::erase_if(module.notes, [&](const Note& note) {
    return held.contains(note.where.packed()) && note.text.starts_with("not postponed");
  });

  // The copies of one draw, as in a loop that is unrolled, name one use between them.
  std::map<std::pair<int64_t, std::string>, size_t> given;
  for (auto& [where, text] : found) {
    // Fusion leaves a copy for the elements that the observing loop did not reach.
    if (!where || text.empty() || (text == kUnreached && explained.contains(where.packed()))) continue;
    const auto [entry, isNew] =
        given.try_emplace({where.packed(), text.substr(0, text.find(';'))}, module.notes.size());
    if (isNew) module.notes.push_back({where, {}});
    if (std::string& noted = module.notes[entry->second].text; noted.find(';') == std::string::npos)
      noted = std::move(text);
  }
}

}  // namespace shoal::passes::conjugate
