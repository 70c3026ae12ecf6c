#include "passes/diagnose/meetings.h"

#include <algorithm>
#include <utility>

namespace shoal::passes::provenance {
namespace {

bool include(Marks& marks, const Marks& more) {
  const Marks before = marks;
  return (marks |= more) != before;
}

}  // namespace

Meetings::Meetings(const Graph& graph, NodeIds marked)
    : graph_(graph), marked_(std::move(marked)), partners_(marked_.size()) {}

std::vector<Marks> Meetings::start() const {
  std::vector<Marks> marks(graph_.size());
  for (size_t mark = 0; mark < marked_.size(); ++mark) marks[marked_[mark]].set(mark);
  return marks;
}

std::vector<Marks> Meetings::above(Graph::Edges edges) const {
  std::vector<Marks> marks = start();
  graph_.forward([&](NodeId from, NodeId to, Via via) {
    return (via != Via::Hidden || edges == Graph::Edges::All) && include(marks[to], marks[from]);
  });
  return marks;
}

std::vector<Marks> Meetings::below() const {
  std::vector<Marks> marks = start();
  graph_.backward([&](NodeId from, NodeId to, Via) { return include(marks[from], marks[to]); });
  return marks;
}

void Meetings::seek(size_t first, size_t second, bool sought) {
  partners_[first][second] = sought;
  partners_[second][first] = sought;
}

void Meetings::find(const std::function<bool(NodeId)>& matters,
                    const std::function<void(size_t, size_t, NodeId)>& met) {
  const std::vector<Marks> marks = above(Graph::Edges::Followed);
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const std::vector<Edge>& edges = graph_[id].in;
    if (marks[id].count() < 2 || !matters(id)) continue;
    // The values that a node copies are alternatives, and do not meet each other.
    Marks earlier;
    for (const Edge& edge : edges)
      if (edge.via == Via::Copy) earlier |= marks[edge.other];
    for (const Edge& edge : edges) {
      const bool repeats = &edge != edges.data() && edge.other == edges.front().other;
      if (edge.via == Via::Copy || edge.via == Via::Hidden || repeats) continue;
      forEach(marks[edge.other], [&](size_t second) {
        forEach(partners_[second] & earlier, [&](size_t first) {
          seek(first, second, false);
          met(std::min(first, second), std::max(first, second), id);
        });
      });
      earlier |= marks[edge.other];
    }
  }
}

}  // namespace shoal::passes::provenance
