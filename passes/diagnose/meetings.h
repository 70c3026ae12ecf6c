// Follows a few marked nodes through the graph, to find where a value is computed from two of them.
#pragma once

#include <bitset>

#include "passes/diagnose/graph.h"

namespace shoal::passes::provenance {

constexpr size_t kMostMarks = 256;  // later ones are not followed
using Marks = std::bitset<kMostMarks>;

class Meetings {
 public:
  // Mark k is marked[k]. There are at most kMostMarks.
  Meetings(const Graph& graph, NodeIds marked);

  // For each node, the marks that reach it, or those that it reaches.
  std::vector<Marks> above(Graph::Edges edges) const;
  std::vector<Marks> below() const;

  void seek(size_t first, size_t second, bool sought = true);

  // Calls `met` for each pair that is sought, at the first node that combines them and `matters`.
  void find(const std::function<bool(NodeId)>& matters,
            const std::function<void(size_t first, size_t second, NodeId at)>& met);

 private:
  std::vector<Marks> start() const;

  const Graph& graph_;
  NodeIds marked_;
  std::vector<Marks> partners_;
};

template <class Visit>
void forEach(const Marks& marks, Visit visit) {
  for (size_t mark = 0, left = marks.count(); left > 0; ++mark) {
    if (!marks[mark]) continue;
    --left;
    visit(mark);
  }
}

}  // namespace shoal::passes::provenance
