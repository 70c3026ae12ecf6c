// How the model uses the columns of its data: which it observes, and which it draws from independently.
#include <algorithm>
#include <map>
#include <set>

#include "passes/diagnose/findings.h"
#include "passes/diagnose/meetings.h"

namespace shoal::passes::provenance {
namespace {

// The columns from which a value is computed without a draw.
struct Origin {
  const Node* input = nullptr;  // one of them
  bool several = false;
  bool ofElement = false;  // it belongs to one row, unlike a mean

  bool isOneColumn() const { return input && !several && input->isNumber; }

  bool include(const Origin& more) {
    const Origin before = *this;
    several |= more.several || (input && more.input && input != more.input);
    ofElement |= more.ofElement;
    if (!input) input = more.input;
    return input != before.input || several != before.several || ofElement != before.ofElement;
  }
};

// A random value that stands for a column.
struct Pick {
  NodeId node;
  const Node* input;
  bool fitted;  // it is drawn from a distribution fitted to the column, and is none of its elements
};

class Columns {
 public:
  explicit Columns(const Graph& graph) : graph_(graph), origins_(graph.size()), chosen_(graph.size()) {
    matters_ =
        graph_.reaching([](const Node& node) { return node.kind > Node::Captures; }, Graph::Edges::Followed);
    random_ =
        graph.reachedFrom([](const Node& node) { return node.kind == Node::Draw; }, Graph::Edges::Followed);
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      if (node.column) origins_[id] = {&node, false, true};
      chosen_[id] = node.kind == Node::Element && random_[node.in.back().other];
    }
    graph.forward([&](NodeId from, NodeId to, Via via) {
      if (via == Via::Hidden || chosen_[from] || graph[from].kind == Node::Draw) return false;
      if (chosen_[to] && via == Via::Control) return false;
      Origin origin = origins_[from];
      origin.ofElement &= graph[to].kind != Node::Total;
      return origins_[to].include(origin);
    });
  }

  std::vector<Checks::Pair> pairs() const {
    const std::vector<Pick> picks = findPicks();
    if (picks.size() < 2) return {};
    NodeIds marked;
    for (const Pick& pick : picks) marked.push_back(pick.node);
    Meetings meetings(graph_, marked);
    seekIndependent(picks, meetings);
    excuseModelled(picks, meetings);

    std::vector<Checks::Pair> pairs;
    meetings.find(
        [&](NodeId id) { return matters_[id]; },
        [&](size_t first, size_t second, NodeId at) {
          pairs.push_back({*picks[first].input->column, *picks[second].input->column,
                           graph_[marked[first]].where, graph_[marked[second]].where, graph_[at].where});
        });
    return pairs;
  }

 private:
  using Parameters = std::vector<uint64_t>;

  // Equal for two distributions of one family whose parameters are the same values.
  Parameters parametersOf(NodeId distribution) const {
    const Node& object = graph_[distribution];
    Parameters parameters{object.signature};
    for (const NodeId part : object.parts) {
      const Node& node = graph_[part];
      parameters.push_back(node.kind == Node::Computed ? node.signature : part);
    }
    return parameters;
  }

  const Origin& observedAt(const Node& observation) const { return origins_[observation.parts[0]]; }

  std::vector<Pick> findPicks() const {
    // A draw from the distribution under which a column is observed predicts that column.
    std::map<Parameters, Origin> likelihoods;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (node.kind == Node::Observation && node.distribution && !origins_[id].ofElement && random_[id])
        likelihoods[parametersOf(*node.distribution)].include(observedAt(node));
    }

    std::vector<Pick> picks;
    for (NodeId id = 0; id < graph_.size() && picks.size() < kMostMarks; ++id) {
      const Node& node = graph_[id];
      const Origin& origin = origins_[id];
      if (!matters_[id]) continue;
      if (chosen_[id] && origin.isOneColumn()) picks.push_back({id, origin.input, false});
      if (node.kind != Node::Draw || origin.ofElement) continue;
      const auto likelihood = likelihoods.find(parametersOf(*node.distribution));
      const Origin& fitted = likelihood == likelihoods.end() ? origin : likelihood->second;
      if (fitted.isOneColumn()) picks.push_back({id, fitted.input, true});
    }
    return picks;
  }

  void seekIndependent(const std::vector<Pick>& picks, Meetings& meetings) const {
    const std::vector<Marks> below = meetings.below();
    std::vector<Marks> related(picks.size());
    for (NodeId id = 0; id < graph_.size(); ++id)
      if (graph_[id].kind == Node::Draw || graph_[id].kind == Node::Unknown)
        forEach(below[id], [&](size_t pick) { related[pick] |= below[id]; });
    std::map<const Node*, Marks> ofColumn;
    for (size_t pick = 0; pick < picks.size(); ++pick) ofColumn[picks[pick].input].set(pick);
    // A draw that picks from both columns is a whole row, and two rows are rightly independent.
    const auto ignores = [&](size_t pick, size_t other) {
      return (related[pick] & ofColumn[picks[other].input]).none();
    };
    for (size_t first = 0; first < picks.size(); ++first)
      for (size_t second = 0; second < first; ++second)
        meetings.seek(first, second, ignores(first, second) && ignores(second, first));
  }

  void excuseModelled(const std::vector<Pick>& picks, Meetings& meetings) const {
    const std::vector<Marks> above = meetings.above(Graph::Edges::All);
    Marks priors;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (node.kind != Node::Observation && node.kind != Node::Factor) continue;
      const bool isFactor = node.kind == Node::Factor;
      // A draw that explains data is a parameter, whose prior the data may have helped to place.
      const Origin observed = isFactor ? Origin() : observedAt(node);
      forEach(above[id], [&](size_t pick) {
        if (picks[pick].fitted ? isFactor || observed.input : observed.input == picks[pick].input)
          priors.set(pick);
        // To observe one draw under a distribution that is given the other is to model their dependence.
        if (!isFactor)
          forEach(above[node.parts[0]], [&](size_t other) { meetings.seek(pick, other, false); });
      });
    }
    forEach(priors, [&](size_t prior) {
      for (size_t other = 0; other < picks.size(); ++other) meetings.seek(prior, other, false);
    });
  }

  const Graph& graph_;
  std::vector<Origin> origins_;
  std::vector<bool> random_;
  std::vector<bool> matters_;  // it reaches a result or a weight
  std::vector<bool> chosen_;   // it is an element at a random index
};

// Arrays that the model writes out count too, since an element of one can be named by its index.
std::vector<Location> observationsOfData(const Graph& graph) {
  std::vector<bool> isData(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id)
    isData[id] = graph[id].kind == Node::Input || graph[id].kind == Node::Element;
  graph.forward([&](NodeId from, NodeId to, Via via) {
    if (via == Via::Hidden || !isData[from] || isData[to] || graph[to].kind == Node::Draw) return false;
    isData[to] = true;
    return true;
  });
  std::set<int64_t> places;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool weighs = node.kind == Node::Observation || node.kind == Node::Condition;
    if (weighs && graph.frames[node.frame].query == 0 && isData[node.parts.empty() ? id : node.parts[0]])
      places.insert(node.where.packed());
  }
  std::vector<Location> observations;
  for (const int64_t place : places) observations.push_back(Location::unpack(place));
  return observations;
}

}  // namespace

void findUsesOfData(const Graph& graph, Checks& checks) {
  checks.observations = observationsOfData(graph);
  if (std::ranges::count(graph.nodes, true, &Node::isNumber) > 1) checks.pairs = Columns(graph).pairs();
}

}  // namespace shoal::passes::provenance
