// Builds the dependence graph by running the model once on nodes instead of values: each loop once, each
// branch both ways, and each call anew. Calls stop being followed at a size in proportion to the module's.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "passes/diagnose/graph.h"

namespace shoal::passes::provenance {

class Tracer {
 public:
  explicit Tracer(const ir::Module& module);
  Graph run();

 private:
  using Span = std::span<const NodeId>;

  struct Construct {  // an `if`, `block` or `loop` that is under way
    const ir::Op* op;
    NodeIds operands;  // an `if`'s condition, or what a loop carries
    std::vector<NodeIds> exits;
    NodeIds conditions;  // on the way to those
  };
  struct Activation {
    std::unordered_map<const ir::Value*, NodeId> values;
    std::vector<Construct> path;
    NodeIds parameters;  // if it calls itself directly, and so they may be any call's arguments
    FrameId query = 0;
    NodeIds results;
    std::vector<NodeIds> recursions;  // the results of its calls of itself
  };

  // tracer_values.cpp
  NodeId add(Node::Kind kind);
  NodeId add(Node::Kind kind, ir::Type type);  // with its parts
  NodeIds add(Node::Kind kind, const ir::Types& types);
  NodeId compute(Node::Kind kind, Span values, Via via);
  void link(NodeId from, NodeId to, Via via);
  void copy(NodeId from, NodeId to);
  void read(NodeId whole, NodeId to, Via via);      // from all its parts
  void spread(NodeId from, NodeId whole, Via via);  // to all its parts
  NodeIds unknown(Span operands, const ir::Types& results);
  NodeIds merge(const std::vector<NodeIds>& alternatives, std::optional<NodeId> control,
                const ir::Types& types);
  NodeIds elementsOf(NodeId array, NodeId index, const ir::Types& types);
  NodeIds objectsOf(NodeId sum) const;
  NodeId global(const ir::Op& op);
  NodeId equality(Span left, Span right, const ir::Types& types);
  NodeIds array(const ir::Op& op, const NodeIds& operands);
  NodeIds fields(const ir::Op& op, NodeId sum);

  // tracer.cpp
  bool isSpent() const;
  void visit(const ir::Region& region);
  NodeIds evaluate(const ir::Op& op, const NodeIds& operands);
  NodeIds construct(const ir::Op& op, const NodeIds& operands);
  void exit(const ir::Op& op, const NodeIds& operands);
  NodeIds call(const ir::Op& op, const NodeIds& operands);
  NodeIds invoke(const ir::Op& op, const NodeIds& operands);
  NodeIds infer(const ir::Op& op, const NodeIds& operands);
  Frame newFrame() const;
  NodeIds enter(const ir::Function& callee, Span arguments, const Frame& frame);

  // tracer_draws.cpp
  NodeIds sample(NodeId distribution, const ir::Types& types, int depth);
  NodeIds sampleFrom(NodeId object, const ir::Types& types, int depth);
  NodeId draw(NodeId object);
  void readParameters(NodeId distribution, NodeId to, int depth);
  void observe(const ir::Op& op, const NodeIds& operands);
  void weigh(const ir::Op& op, NodeId amount);

  const ir::Module& module_;
  Graph graph_;
  size_t budget_;
  const ir::Op* op_ = nullptr;
  FrameId frame_ = 0;
  Activation* active_ = nullptr;
  std::map<std::pair<const ir::Function*, const ir::Op*>, Activation*> open_;
  std::unordered_map<int64_t, NodeId> globals_;
  std::unordered_map<const ir::Op*, NodeId> remembered_;  // for each draw under `mem`
};

}  // namespace shoal::passes::provenance
