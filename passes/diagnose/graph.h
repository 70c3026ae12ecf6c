// A model's dependence graph: where each value comes from, with a copy of a function's nodes for each call.
//
// An array's node stands for its length, and its `parts` for the leaves of all its elements. A warning rests
// on the edges that are not Hidden, and any edge can excuse it, so what is not followed raises no alarm.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "ir/ir.h"
#include "support/checks.h"

namespace shoal::passes::provenance {

using NodeId = uint32_t;
using NodeIds = std::vector<NodeId>;
using FrameId = uint32_t;

constexpr uint64_t hashed(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

enum class Via : uint8_t {
  Copy,     // the value may be this one
  Operand,  // it is computed from this one
  Control,  // this one decides which value it is
  Hidden,   // it may depend on this one, in a way that was not followed
};

struct Edge {
  NodeId other;
  Via via;
};

struct Node {
  enum Kind : uint8_t {
    // Each is one of the values that it copies.
    Join,
    Element,   // of an array, or of what a distribution chooses from. The index is its Control.
    Carried,   // by a loop: its first value, and then its next
    Total,     // a scalar that a loop leaves
    Inferred,  // what an `infer` returns

    Input,
    Computed,  // by `op`
    Equality,  // of two reals
    Conjunction,
    Object,  // of a sum, with its fields as `parts`; or a posterior, with the array of its values
    Draw,
    Unknown,

    // No value copies these.
    Captures,     // of an `infer`
    Observation,  // its edges come from the distribution, and `parts` is what it observes
    Condition,    // that is observed to hold
    Factor,
    Report,  // a result, a track or a `passert`
  };

  Kind kind;
  bool continuous = false;  // of a draw
  FrameId frame = 0;
  const ir::Op* op = nullptr;
  Location where;  // in the user's code
  // Equal for values that the same code makes in the same way, though they may be separate draws.
  uint64_t signature = 0;
  std::vector<Edge> in, out;
  NodeIds parts;
  std::optional<NodeId> distribution;    // the Object of a draw or an observation, if there is just one
  std::optional<Checks::Column> column;  // of an input that holds the elements of an array
  bool isNumber = false;                 // of a column

  bool copies() const { return kind <= Inferred; }
};

// One call, or one `infer`.
struct Frame {
  FrameId parent = 0;
  FrameId query = 0;  // the innermost `infer` whose particle runs it, or 0
  uint32_t depth = 0;
  Location where;
  uint64_t sampler = 0;     // inside a user's distribution: a hash of the draw from it
  bool remembered = false;  // by `mem`

  // Of an `infer`.
  NodeId captures = 0;
  bool observes = false;
  bool nests = false;  // it runs another
};

class Graph {
 public:
  const Node& operator[](NodeId id) const { return nodes[id]; }
  Node& operator[](NodeId id) { return nodes[id]; }
  NodeId size() const { return NodeId(nodes.size()); }

  void connect(NodeId from, NodeId to, Via via);

  // The nodes that a value may be a copy of, or nothing if there are too many to search.
  std::optional<NodeIds> sourcesOf(NodeId id) const;

  // Each calls `merge(from, to, via)` on every edge until it returns false, for no change, on all of them.
  // `forward` expects it to change what is known of `to`, and `backward` what is known of `from`.
  template <class Merge>
  void forward(Merge merge) const {
    settle(&Node::out, merge);
  }
  template <class Merge>
  void backward(Merge merge) const {
    settle(&Node::in, [&](NodeId to, NodeId from, Via via) { return merge(from, to, via); });
  }

  // The nodes that these reach, or that reach these; themselves included.
  enum class Edges : bool { Followed, All };
  using Test = std::function<bool(const Node&)>;
  std::vector<bool> reachedFrom(const Test& starts, Edges edges) const;
  std::vector<bool> reaching(const Test& ends, Edges edges) const;

  std::deque<Node> nodes;
  std::deque<Frame> frames{1};
  NodeIds results;  // of the model
  size_t edgeCount = 0;

 private:
  using Side = std::vector<Edge> Node::*;

  std::vector<bool> closure(Side side, const Test& starts, Edges edges) const;

  template <class Merge>
  void settle(Side side, Merge merge) const {
    // Nodes are made in the order of the program, so few are visited twice.
    std::deque<NodeId> pending;
    for (NodeId id = 0; id < size(); ++id) pending.push_back(side == &Node::out ? id : size() - 1 - id);
    std::vector<bool> isPending(size(), true);
    for (; !pending.empty(); pending.pop_front()) {
      const NodeId id = pending.front();
      isPending[id] = false;
      for (const Edge& edge : nodes[id].*side) {
        if (!merge(id, edge.other, edge.via) || isPending[edge.other]) continue;
        isPending[edge.other] = true;
        pending.push_back(edge.other);
      }
    }
  }
};

}  // namespace shoal::passes::provenance
