// Premature inference: the same draw, from the same distribution, is made inside an `infer` and outside it,
// and the two are combined.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "passes/diagnose/findings.h"
#include "passes/diagnose/meetings.h"
#include "support/format.h"

namespace shoal::passes::provenance {
namespace {

FrameId queryOf(const Graph& graph, NodeId id) { return graph.frames[graph[id].frame].query; }

// The draws whose source more than one particle draws from.
NodeIds sharedSources(const Graph& graph) {
  NodeIds draws;
  std::unordered_map<uint64_t, std::set<FrameId>> queries;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind != Node::Draw || graph.frames[graph[id].frame].remembered) continue;
    draws.push_back(id);
    queries[graph[id].signature].insert(queryOf(graph, id));
  }
  std::erase_if(draws, [&](NodeId id) { return queries[graph[id].signature].size() < 2; });
  draws.resize(std::min(draws.size(), kMostMarks));
  return draws;
}

// The `infer` that holds one draw and is run by the particle of the other, if there is one.
const Frame* inferBetween(const Graph& graph, NodeId inner, NodeId outer) {
  for (FrameId query = queryOf(graph, inner); query != 0;) {
    const Frame& frame = graph.frames[query];
    query = graph.frames[frame.parent].query;
    if (query == queryOf(graph, outer)) return &frame;
  }
  return nullptr;
}

// Two `infer`s of one particle that each only summarise a computation. Those that observe are posteriors of
// different things, and two runs of one `infer` are as two draws from its result.
bool areInSiblings(const Graph& graph, NodeId first, NodeId second) {
  const Frame& left = graph.frames[queryOf(graph, first)];
  const Frame& right = graph.frames[queryOf(graph, second)];
  return queryOf(graph, first) != 0 && queryOf(graph, second) != 0 && !left.observes && !right.observes &&
         graph.frames[left.parent].query == graph.frames[right.parent].query &&
         left.where.packed() != right.where.packed();
}

NodeIds shortestPath(const Graph& graph, NodeId from, NodeId to) {
  std::unordered_map<NodeId, NodeId> next{{to, to}};
  for (std::deque<NodeId> pending{to}; !next.contains(from); pending.pop_front())
    for (const Edge& edge : graph[pending.front()].in)
      if (edge.via != Via::Hidden && next.try_emplace(edge.other, pending.front()).second)
        pending.push_back(edge.other);
  NodeIds path{from};
  while (path.back() != to) path.push_back(next[path.back()]);
  return path;
}

// Such as "line 3 -> line 7 -> `infer` on line 7 -> line 8".
std::string describePath(const Graph& graph, const Schema& schema, NodeId from, NodeId to) {
  std::vector<std::string> steps;
  const auto step = [&](Location where, bool infers) {
    if (!where) return;
    const std::string text = (infers ? "`infer` on " : "") + lineName(schema.files, where, graph[to].where);
    if (!steps.empty() && text.ends_with(steps.back())) steps.pop_back();
    if (steps.empty() || !steps.back().ends_with(text)) steps.push_back(text);
  };
  FrameId frame = graph[from].frame;
  for (const NodeId id : shortestPath(graph, from, to)) {
    // The calls that return on the way.
    for (FrameId other = graph[id].frame; frame != other;) {
      const bool returns = frame > other;
      if (returns) step(graph.frames[frame].where, graph.frames[frame].query == frame);
      FrameId& later = returns ? frame : other;
      later = graph.frames[later].parent;
    }
    frame = graph[id].frame;
    if (id == to || !graph[id].copies()) step(graph[id].where, false);
  }
  constexpr size_t kEnds = 5;
  std::string text;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool shown = i < kEnds || i + kEnds >= steps.size() || steps[i].starts_with('`');
    if (shown || !text.ends_with("...")) text += (i == 0 ? "" : " -> ") + (shown ? steps[i] : "...");
  }
  return text;
}

}  // namespace

void findPrematureInference(const Graph& graph, const Schema& schema, Checks& checks) {
  const NodeIds draws = sharedSources(graph);
  if (draws.empty()) return;
  Meetings meetings(graph, draws);
  const std::vector<Marks> above = meetings.above(Graph::Edges::All);
  for (size_t inner = 0; inner < draws.size(); ++inner) {
    for (size_t outer = 0; outer < draws.size(); ++outer) {
      if (graph[draws[inner]].signature != graph[draws[outer]].signature) continue;
      const Frame* query = inferBetween(graph, draws[inner], draws[outer]);
      // A query that is told of the outer draw is a belief about it, and one that is conditioned on another
      // query is an agent's reasoning. In both the inner draw is a hypothesis, and meant to be separate.
      if (query && !above[query->captures][outer] && !(query->observes && query->nests))
        meetings.seek(inner, outer);
      const auto isTold = [&](size_t draw, size_t of) {
        return above[graph.frames[queryOf(graph, draws[draw])].captures][of];
      };
      if (areInSiblings(graph, draws[inner], draws[outer]) && !isTold(inner, outer) && !isTold(outer, inner))
        meetings.seek(inner, outer);
    }
  }

  // An agent that conditions its choice on a guess at another's gives neither a result nor a likelihood.
  const std::vector<bool> reported =
      graph.reaching([](const Node& node) { return node.kind == Node::Report; }, Graph::Edges::Followed);
  const std::vector<bool> fitted = graph.reaching(
      [&](const Node& node) { return node.kind == Node::Observation && graph.frames[node.frame].query == 0; },
      Graph::Edges::Followed);
  std::set<uint64_t> told;
  meetings.find(
      [&](NodeId id) { return reported[id] || fitted[id]; },
      [&](size_t first, size_t second, NodeId at) {
        const Node& node = graph[at];
        const bool compares =
            node.kind == Node::Conjunction || node.op->code == ir::Code::Eq || node.op->code == ir::Code::Ne;
        if (compares && !reported[at]) return;
        if (!told.insert(hashed(graph[draws[first]].where.packed(), node.where.packed())).second) return;
        if (inferBetween(graph, draws[second], draws[first])) std::swap(first, second);
        checks.warnings.push_back(
            {node.where,
             format(
                 "premature inference: the draw on {} reaches this value through an `infer` ({}) and around "
                 "it ({}), so the two are treated as independent",
                 lineName(schema.files, graph[draws[first]].where, node.where),
                 describePath(graph, schema, draws[first], at),
                 describePath(graph, schema, draws[second], at)),
             "draw it once and use that value in both places, or infer the whole expression"});
      });
}

}  // namespace shoal::passes::provenance
