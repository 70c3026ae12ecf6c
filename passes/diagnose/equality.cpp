// Conditions that hold with probability zero, because they need a continuous value to equal another exactly.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "passes/diagnose/findings.h"

namespace shoal::passes::provenance {
namespace {

using ir::Code;

class Events {
 public:
  explicit Events(const Graph& graph)
      : graph_(graph),
        random_(graph.reachedFrom(
            [](const Node& node) { return node.kind == Node::Draw || node.kind == Node::Unknown; },
            Graph::Edges::All)) {}

  // Whether a bool is true with probability zero, though it is no constant.
  bool isNull(NodeId id) { return memoised(null_, id, &Events::findNull); }

 private:
  using Memo = std::unordered_map<NodeId, bool>;

  // A cycle counts as false.
  bool memoised(Memo& memo, NodeId id, bool (Events::*find)(const Node&)) {
    if (!random_[id]) return false;
    const auto [entry, isNew] = memo.try_emplace(id, false);
    return isNew ? memo[id] = (this->*find)(graph_[id]) : entry->second;
  }

  static NodeIds inputs(const Node& node, Via via) {
    NodeIds found;
    for (const Edge& edge : node.in)
      if (edge.via == via) found.push_back(edge.other);
    return found;
  }

  bool isZero(NodeId id) const {
    const Node& node = graph_[id];
    return node.kind == Node::Computed && node.op->code == Code::Const && node.op->integer == 0 &&
           node.op->real == 0;
  }

  bool findNull(const Node& node) {
    const auto null = [&](NodeId id) { return isNull(id); };
    const NodeIds operands = inputs(node, Via::Operand);
    if (node.kind == Node::Equality) return differContinuously(operands[0], operands[1]);
    if (node.kind == Node::Conjunction || (node.kind == Node::Computed && node.op->code == Code::And))
      return std::ranges::any_of(operands, null);
    const NodeIds values = inputs(node, Via::Copy);
    if (node.kind != Node::Join || values.empty()) return false;
    // `a && b` is `a ? b : false`, and `a || b` is `a ? true : b`.
    if (node.op->code == Code::If && values.size() == 2 && isNull(node.in.back().other))
      return isZero(values[1]) || isNull(values[1]);
    return std::ranges::any_of(values, null) &&
           std::ranges::all_of(values, [&](NodeId id) { return isZero(id) || isNull(id); });
  }

  // It takes no one value with positive probability.
  bool isContinuous(NodeId id) { return memoised(continuous_, id, &Events::findContinuous); }

  bool areContinuous(NodeId id) {
    const NodeIds sources = graph_.sourcesOf(id).value_or(NodeIds());
    return !sources.empty() && std::ranges::all_of(sources, [&](NodeId each) { return isContinuous(each); });
  }

  bool findContinuous(const Node& node) {
    if (node.kind == Node::Draw) return node.continuous;
    if (node.copies()) {
      NodeIds values = inputs(node, Via::Copy);
      // A loop whose length is not random is taken to run, and so to replace its first value.
      if (node.kind == Node::Total && values.size() == 1 && graph_[values[0]].kind == Node::Carried &&
          !random_[node.in.back().other])
        values = {graph_[values[0]].in.back().other};
      return !values.empty() && std::ranges::all_of(values, [&](NodeId id) { return areContinuous(id); });
    }
    return node.kind == Node::Computed && keepsContinuity(node.op->code, inputs(node, Via::Operand));
  }

  bool keepsContinuity(Code code, const NodeIds& operands) {
    const auto scales = [&](NodeId id) { return !random_[id] && !isZero(id); };
    switch (code) {
      case Code::Add: return isContinuous(operands[0]) || isContinuous(operands[1]);
      case Code::Sub: return differContinuously(operands[0], operands[1]);
      case Code::Mul:
      case Code::Div:
      case Code::Pow:
        return std::ranges::all_of(operands, [&](NodeId id) { return scales(id) || isContinuous(id); }) &&
               (code != Code::Div || operands[0] != operands[1]);
      case Code::Neg:
      case Code::Abs:
      case Code::Sqrt:
      case Code::Exp:
      case Code::Expm1:
      case Code::Log:
      case Code::Log1p:
      case Code::Sin:
      case Code::Cos:
      case Code::Tan:
      case Code::Atan:
      case Code::Tanh: return isContinuous(operands[0]);
      default: return false;
    }
  }

  // The draws whose values may be in this one, or nothing if they are far away.
  std::optional<std::unordered_set<NodeId>> drawsIn(NodeId id) const {
    constexpr size_t kMostEdges = 200;
    std::unordered_set<NodeId> seen{id};
    std::unordered_set<NodeId> draws;
    size_t edges = 0;
    for (NodeIds pending{id}; !pending.empty();) {
      const Node& node = graph_[pending.back()];
      const bool isDraw = node.kind == Node::Draw;
      if (isDraw || node.kind == Node::Unknown) draws.insert(pending.back());
      pending.pop_back();
      if ((edges += node.in.size()) > kMostEdges) return std::nullopt;
      for (const Edge& edge : node.in) {
        if (random_[edge.other] && (!isDraw || edge.via == Via::Hidden) && seen.insert(edge.other).second)
          pending.push_back(edge.other);
      }
    }
    return draws;
  }

  // One is continuous, and the other can be no copy of it.
  bool differContinuously(NodeId left, NodeId right) {
    if (!isContinuous(left) && !isContinuous(right)) return false;
    if (!random_[left] || !random_[right]) return true;
    const auto first = drawsIn(left);
    const auto second = drawsIn(right);
    return first && second && std::ranges::none_of(*first, [&](NodeId id) { return second->contains(id); });
  }

  const Graph& graph_;
  std::vector<bool> random_;
  Memo null_, continuous_;
};

}  // namespace

void findExactEquality(const Graph& graph, Checks& checks) {
  if (std::ranges::count(graph.nodes, Node::Equality, &Node::kind) == 0) return;
  Events events(graph);
  for (const Node& node : graph.nodes) {
    if (node.kind != Node::Condition || !events.isNull(node.in[0].other)) continue;
    checks.warnings.push_back(
        {node.where, "this observes exact equality on a continuous value, which has probability zero",
         "observe the value under a distribution, as in `observe y ~ Normal(x, 0.1);`"});
  }
}

}  // namespace shoal::passes::provenance
