#include "passes/marginalize/costly.h"

#include <algorithm>

#include "ir/structure.h"
#include "support/format.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

constexpr int kMaxDepth = 6;  // of the expression that is a loop's bound

// Whether an int follows the loop's progress: by its counters, or by the length of an array that it pushes
// to.
bool growsWith(const Op& loop, const Value* value, int depth = 0) {
  const Values& arguments = loop.regions[0].arguments;
  if (const auto found = std::ranges::find(arguments, value); found != arguments.end()) {
    const Op* next = nextOf(loop);
    return value->type->kind == TypeInfo::Int ||
           (next && definedBy(next->operands[found - arguments.begin()], Code::Push));
  }
  const Op* def = value->def;
  if (!def || depth > kMaxDepth || def->code == Code::Load || def->code == Code::Mod ||
      def->code == Code::Min)
    return false;
  if (def->code == Code::Push) return growsWith(loop, def->operands[0], depth + 1);
  return def->regions.empty() && std::ranges::any_of(def->operands, [&](const Value* part) {
           return growsWith(loop, part, depth + 1);
         });
}

bool walksThePast(const Op& loop, const Op& outer) {
  const std::optional<CountedLoop> counted = asCounted(loop);
  return counted && growsWith(outer, counted->bound) && !growsWith(outer, counted->from);
}

class Auditor {
 public:
  Auditor(Flow& flow, const Groups& groups) : flow_(flow), groups_(groups) {}

  void findProducts() {
    for (const Edge& edge : flow_.edges())
      if (edge.cut && groups_.of(edge.from) == groups_.of(edge.to))
        refuse(*edge.op, "has a product of such values");
  }

  void findLongSums(const Region& region, bool overPast) {
    for (const Op* op : region.ops) {
      if (overPast && flow_.passing(*op, 0) && flow_.passing(*op, 1)) refuse(*op, "adds up the whole past");
      const bool isLoop = op->code == Code::Loop;
      const bool walks =
          isLoop && std::ranges::any_of(loops_, [&](const Op* outer) { return walksThePast(*op, *outer); });
      if (isLoop) loops_.push_back(op);
      for (const Region& nested : op->regions) findLongSums(nested, overPast || walks);
      if (isLoop) loops_.pop_back();
    }
  }

  GroupSet refused;

 private:
  void refuse(const Op& op, std::string_view reason) {
    const Slot slot = flow_.of(op.result());
    const GroupId id = groups_.of(slot);
    if (id == kNoGroup || groups_[id].tier != Group::Tier::Graph || !(flow_[slot].wanted & kGaussian)) return;
    if (refused.insert(id).second)
      groups_.refuse(flow_, {id}, format("a mean {}, on line {}", reason, op.where.line));
  }

  Flow& flow_;
  const Groups& groups_;
  std::vector<const Op*> loops_;
};

}  // namespace

bool refuseCostly(Flow& flow, const Groups& groups, const Copy& copy) {
  Auditor auditor(flow, groups);
  auditor.findProducts();
  for (const Function* function : copy.functions) auditor.findLongSums(function->body, false);
  return !auditor.refused.empty();
}

}  // namespace shoal::passes::conjugate
