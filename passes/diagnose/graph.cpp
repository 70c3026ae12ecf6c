#include "passes/diagnose/graph.h"

#include <algorithm>

namespace shoal::passes::provenance {

void Graph::connect(NodeId from, NodeId to, Via via) {
  nodes[to].in.push_back({from, via});
  nodes[from].out.push_back({to, via});
  ++edgeCount;
}

std::optional<NodeIds> Graph::sourcesOf(NodeId id) const {
  constexpr size_t kMostEdges = 128;
  NodeIds seen{id};
  NodeIds sources;
  for (size_t next = 0, edges = 0; next < seen.size(); ++next) {
    const Node& node = nodes[seen[next]];
    if (!node.copies()) {
      sources.push_back(seen[next]);
      continue;
    }
    if ((edges += node.in.size()) > kMostEdges) return std::nullopt;
    for (const Edge& edge : node.in)
      if (edge.via == Via::Copy && std::ranges::count(seen, edge.other) == 0) seen.push_back(edge.other);
  }
  return sources;
}

std::vector<bool> Graph::closure(Side side, const Test& starts, Edges edges) const {
  std::vector<bool> reached(size());
  for (NodeId id = 0; id < size(); ++id) reached[id] = starts(nodes[id]);
  settle(side, [&](NodeId id, NodeId other, Via via) {
    if (!reached[id] || reached[other] || (via == Via::Hidden && edges == Edges::Followed)) return false;
    reached[other] = true;
    return true;
  });
  return reached;
}

std::vector<bool> Graph::reachedFrom(const Test& starts, Edges edges) const {
  return closure(&Node::out, starts, edges);
}

std::vector<bool> Graph::reaching(const Test& ends, Edges edges) const {
  return closure(&Node::in, ends, edges);
}

}  // namespace shoal::passes::provenance
