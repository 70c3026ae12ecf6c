// Nodes, and the values that have parts: arrays, sums and inputs.
#include <algorithm>

#include "ir/structure.h"
#include "passes/diagnose/tracer.h"
#include "support/leaves.h"

namespace shoal::passes::provenance {

using namespace ir;

NodeId Tracer::add(Node::Kind kind) {
  graph_.nodes.push_back({.kind = kind,
                          .frame = frame_,
                          .op = op_,
                          .where = op_ && op_->where ? op_->where : graph_.frames[frame_].where,
                          .signature = op_ ? hashed(uint64_t(op_->code), op_->integer) : 0});
  return graph_.size() - 1;
}

NodeId Tracer::add(Node::Kind kind, Type type) {
  const NodeId whole = add(kind);
  graph_[whole].parts = add(kind, type->element);
  return whole;
}

NodeIds Tracer::add(Node::Kind kind, const Types& types) {
  NodeIds added;
  for (const Type type : types) added.push_back(add(kind, type));
  return added;
}

void Tracer::link(NodeId from, NodeId to, Via via) {
  graph_.connect(from, to, via);
  graph_[to].signature = hashed(graph_[to].signature, graph_[from].signature);
}

void Tracer::copy(NodeId from, NodeId to) {
  link(from, to, Via::Copy);
  for (size_t i = 0; i < graph_[to].parts.size(); ++i) copy(graph_[from].parts[i], graph_[to].parts[i]);
}

void Tracer::read(NodeId whole, NodeId to, Via via) {
  link(whole, to, via);
  if (graph_[whole].kind == Node::Object) return;
  for (const NodeId part : graph_[whole].parts) read(part, to, via);
}

void Tracer::spread(NodeId from, NodeId whole, Via via) {
  link(from, whole, via);
  for (const NodeId part : graph_[whole].parts) spread(from, part, via);
}

NodeId Tracer::compute(Node::Kind kind, Span values, Via via) {
  const NodeId result = add(kind);
  if (op_ && op_->callee) graph_[result].signature = reinterpret_cast<uintptr_t>(op_->callee);
  for (const NodeId value : values) read(value, result, via);
  return result;
}

NodeIds Tracer::unknown(Span operands, const Types& results) {
  if (results.empty()) return {};
  const NodeId all = compute(Node::Unknown, operands, Via::Hidden);
  const NodeIds added = add(Node::Unknown, results);
  for (const NodeId result : added) spread(all, result, Via::Hidden);
  return added;
}

NodeIds Tracer::merge(const std::vector<NodeIds>& alternatives, std::optional<NodeId> control,
                      const Types& types) {
  // The one closure or distribution that a value may be is not always the same, as in an array of them.
  const bool isChosen = control && graph_[*control].kind != Node::Object && op_->regions.empty();
  NodeIds results;
  for (size_t i = 0; i < types.size(); ++i) {
    const auto isFirst = [&](const NodeIds& values) { return values[i] == alternatives[0][i]; };
    if (!isChosen && !alternatives.empty() && std::ranges::all_of(alternatives, isFirst)) {
      results.push_back(alternatives[0][i]);
      continue;
    }
    results.push_back(add(Node::Join, types[i]));
    for (const NodeIds& values : alternatives) copy(values[i], results[i]);
    if (!control) continue;
    spread(*control, results[i], Via::Control);
    if (op_->code == Code::Block) graph_[results[i]].where = graph_[*control].where;
  }
  return results;
}

NodeIds Tracer::elementsOf(NodeId array, NodeId index, const Types& types) {
  const NodeIds elements = add(Node::Element, types);
  for (size_t i = 0; i < elements.size(); ++i) {
    copy(graph_[array].parts[i], elements[i]);
    spread(index, elements[i], Via::Control);
  }
  return elements;
}

// None, unless all are known.
NodeIds Tracer::objectsOf(NodeId sum) const {
  const NodeIds sources = graph_.sourcesOf(sum).value_or(NodeIds());
  const auto isObject = [&](NodeId id) { return graph_[id].kind == Node::Object; };
  return std::ranges::all_of(sources, isObject) ? sources : NodeIds();
}

NodeId Tracer::global(const Op& op) {
  const auto [entry, isNew] = globals_.try_emplace(op.integer);
  if (!isNew) return entry->second;
  const NodeId input = entry->second = add(Node::Input, op.result()->type);
  const Schema& schema = module_.schema;
  const std::optional<NamedLeaf> array = leafOfInputs(schema, op.integer);
  for (uint32_t leaf = 0; array && leaf < graph_[input].parts.size(); ++leaf) {
    Node& part = graph_[graph_[input].parts[leaf]];
    part.signature = hashed(part.signature, leaf + 1);
    const NamedLeaf named = leafOfType(schema, array->type->element, leaf);
    // Whether a cell is empty says nothing of its column's values.
    if (named.type->kind != Schema::Kind::Optional) part.column = {uint32_t(op.integer), leaf};
    part.isNumber = named.isNumber();
  }
  return input;
}

// All the leaves are equal.
NodeId Tracer::equality(Span left, Span right, const Types& types) {
  NodeIds tests;
  for (size_t i = 0; i < types.size(); ++i) {
    const NodeIds both{left[i], right[i]};
    tests.push_back(types[i]->kind == TypeInfo::Array
                        ? equality(graph_[left[i]].parts, graph_[right[i]].parts, types[i]->element)
                        : compute(types[i]->kind == TypeInfo::Real ? Node::Equality : Node::Computed, both,
                                  Via::Operand));
  }
  return compute(Node::Conjunction, tests, Via::Operand);
}

NodeIds Tracer::array(const Op& op, const NodeIds& operands) {
  if (op.code == Code::Length) {
    const NodeId length = add(Node::Computed);
    link(operands[0], length, Via::Operand);
    return {length};
  }
  if (op.code == Code::Load) {
    const Op* store = definedBy(op.operands[0], Code::Store);
    if (!store || store->operands[1] != op.operands[1])
      return elementsOf(operands[0], operands[1], typesOf(op.results));
    NodeIds stored;
    for (const Value* leaf : std::span(store->operands).subspan(2))
      stored.push_back(active_->values.at(leaf));
    return stored;
  }
  const Type type = op.result()->type;
  if (op.code == Code::Pop) return {operands[0]};
  if (op.code == Code::Take) {
    NodeIds results = elementsOf(operands[0], operands[1], type->element);
    results.insert(results.begin(), operands[0]);
    return results;
  }

  const NodeId built = add(Node::Join, type);
  const NodeIds& parts = graph_[built].parts;
  if (op.code == Code::Reserve) return {built};
  const size_t first = op.code == Code::ArrayOf ? 0 : op.code == Code::Push ? 1 : 2;
  if (first > 0) copy(operands[0], built);
  for (size_t i = first; i < operands.size(); ++i) copy(operands[i], parts[(i - first) % parts.size()]);
  if (op.code == Code::Store)
    for (const NodeId part : parts) spread(operands[1], part, Via::Control);
  return {built};
}

NodeIds Tracer::fields(const Op& op, NodeId sum) {
  std::vector<NodeIds> alternatives;
  for (const NodeId object : objectsOf(sum))
    if (graph_[object].op->integer == op.integer) alternatives.push_back(graph_[object].parts);
  const Types types = typesOf(op.results);
  return alternatives.empty() ? unknown({&sum, 1}, types) : merge(alternatives, sum, types);
}

}  // namespace shoal::passes::provenance
