#include "passes/lazy/demands.h"

#include <cstdlib>

namespace shoal::passes {

using namespace ir;

namespace {

class Finder {
 public:
  Finder(const Producer& producer, Indexes& indexes, const Hazards& hazards, Demands& found)
      : producer_(producer), indexes_(indexes), hazards_(hazards), found_(found) {}

  void visit(Op* op) {
    path_.push_back(op);
    for (const Value* operand : op->operands) {
      if (operand->def != producer_.loop) continue;
      const Producer::Stream* stream = producer_.streamOf(operand);
      if (stream && op->code == Code::Load) {
        add(op, stream->written);
      } else if (!(stream && op->code == Code::Length) && !found_.otherUse) {
        found_.otherUse = op;
      }
    }
    for (const Region& region : op->regions) {
      for (const Value* argument : region.arguments) depths_[argument] = path_.size();
      for (Op* nested : region.ops) visit(nested);
    }
    path_.pop_back();
    for (const Value* result : op->results) depths_[result] = path_.size();
  }

 private:
  void add(const Op* load, const Written& written) {
    const Affine origin = indexes_.at(written.first, producer_.counter(), {});
    Demand demand{nullptr,
                  load,
                  0,
                  (indexes_.of(load->operands[1]) - origin) * (written.stride > 0 ? 1 : -1),
                  std::abs(written.stride),
                  Demand::Fixed};
    // The loop does not write elements before its first.
    if (indexes_.isNonNegative(indexes_.of(producer_.range.from) * demand.stride - demand.distance - 1))
      return;
    bool random = false;
    for (const Value* value : indexes_.mentionedIn(demand.distance)) {
      const auto depth = depths_.find(value);
      if (depth == depths_.end()) continue;
      demand.depth = std::max(demand.depth, depth->second);
      random |= hazards_.isDrawn(value);
    }
    demand.anchor = path_[demand.depth];
    if (demand.depth > 0) demand.order = random ? Demand::Random : orderOf(demand.distance);
    demand.scans = isScan(demand.distance);
    found_.list.push_back(std::move(demand));
  }

  bool isScan(const Affine& distance) {
    Op* inner = path_.size() > 2 ? path_[path_.size() - 2] : nullptr;
    const std::optional<CountedLoop> range = inner ? asRange(*inner) : std::nullopt;
    const auto observes = [](const Op* op) { return op->has(kWeighs) || op->code == Code::Call; };
    if (!range || !constantOf(range->from) || contains(inner, observes) ||
        !(distance - indexes_.of(inner->regions[0].arguments[range->counter])).asConstant())
      return false;
    // The rows of a matrix are taken to be equally long.
    const auto changes = [&](const Value* value) {
      return depths_.contains(value) && !(value->type->isReference() && definedBy(value, Code::Load));
    };
    return std::ranges::none_of(indexes_.mentionedIn(indexes_.of(range->bound)), changes);
  }

  Demand::Order orderOf(const Affine& distance) {
    for (const Op* op : path_) {
      const std::optional<CountedLoop> range = asRange(*op);
      const int64_t slope =
          range ? indexes_.coefficient(distance, op->regions[0].arguments[range->counter]) : 0;
      if (slope != 0) return slope > 0 ? Demand::Forward : Demand::Backward;
    }
    return Demand::Irregular;
  }

  const Producer& producer_;
  Indexes& indexes_;
  const Hazards& hazards_;
  Demands& found_;
  Ops path_;
  std::unordered_map<const Value*, size_t> depths_;
};

}  // namespace

Demands::Demands(const Producer& producer, Indexes& indexes, const Hazards& hazards, Op* op) {
  Finder(producer, indexes, hazards, *this).visit(op);
}

void Demands::merge() {
  // Neighbours have the same unknowns, so their anchors are in the same region.
  std::map<std::pair<std::map<size_t, int64_t>, int64_t>, size_t> firsts;
  std::vector<Demand> merged;
  for (Demand& demand : list) {
    const auto [first, isNew] = firsts.try_emplace({demand.distance.terms, demand.stride}, merged.size());
    if (isNew) {
      merged.push_back(std::move(demand));
    } else {
      int64_t& furthest = merged[first->second].distance.constant;
      furthest = std::max(furthest, demand.distance.constant);
    }
  }
  list = std::move(merged);
}

}  // namespace shoal::passes
