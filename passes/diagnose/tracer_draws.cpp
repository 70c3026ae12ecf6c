// Draws, observations and weights.
#include <algorithm>
#include <cmath>

#include "ir/structure.h"
#include "passes/diagnose/tracer.h"
#include "passes/support.h"

namespace shoal::passes::provenance {

using namespace ir;

namespace {

constexpr int kDeepestDistribution = 3;  // inside others, such as mixtures

// A posterior is a choice among the values that its `infer` returned.
std::string_view familyAt(const Node& object) {
  return object.op->code == Code::Make ? familyOf(object.op->result()) : "Choice";
}

}  // namespace

NodeIds Tracer::sample(NodeId distribution, const Types& types, int depth) {
  const NodeIds objects = depth > kDeepestDistribution || isSpent() ? NodeIds() : objectsOf(distribution);
  if (objects.empty()) return unknown({&distribution, 1}, types);
  std::vector<NodeIds> results;
  for (const NodeId object : objects) results.push_back(sampleFrom(object, types, depth));
  return merge(results, distribution, types);
}

NodeIds Tracer::sampleFrom(NodeId object, const Types& types, int depth) {
  const std::string_view family = familyAt(graph_[object]);
  const NodeIds& parameters = graph_[object].parts;
  const Op& make = *graph_[object].op;
  if (family == "Delta") return parameters;
  if (family == "Choice") {
    const NodeId index = draw(object);
    link(parameters[0], index, Via::Operand);
    return elementsOf(parameters[0], index, types);
  }
  if (family == "Iid") {
    const NodeIds elements = sample(parameters[0], types[0]->element, depth + 1);
    const NodeId array = add(Node::Join, types[0]);
    link(parameters[1], array, Via::Control);
    for (size_t i = 0; i < elements.size(); ++i) copy(elements[i], graph_[array].parts[i]);
    return {array};
  }
  if (family == "Truncated" || family == "Mixture" || family == "_Widened") {
    const NodeId inner = family == "Mixture" ? graph_[parameters[1]].parts[0] : parameters[0];
    const NodeIds drawn = sample(inner, types, depth + 1);
    const NodeIds results = add(Node::Join, types);
    const NodeId shaping = family == "Mixture" ? draw(object) : object;
    if (shaping != object) link(object, shaping, Via::Hidden);
    for (size_t i = 0; i < results.size(); ++i) {
      copy(drawn[i], results[i]);
      spread(shaping, results[i], Via::Control);
    }
    return results;
  }
  if (family.empty()) {
    const auto& methods = make.result()->type->cases[make.integer].methods;
    Frame frame = newFrame();
    frame.sampler = hashed(frame.sampler, reinterpret_cast<uintptr_t>(&make));
    return enter(*methods.at("sample"), parameters, frame);
  }

  const NodeId drawn = draw(object);
  graph_[drawn].continuous = continuousSupport(make.result()).has_value();
  for (const NodeId parameter : parameters) read(parameter, drawn, Via::Operand);
  if (!types[0]->isReference()) return {drawn};
  const NodeId array = add(Node::Join, types[0]);
  NodeId element = array;
  while (!graph_[element].parts.empty()) element = graph_[element].parts[0];
  link(drawn, element, Via::Copy);
  return {array};
}

// A source of randomness is the code that built a distribution, with its arguments, wherever it is drawn
// from. The calls of a function with a memory may all be one draw, so they have an ancestor in common.
NodeId Tracer::draw(NodeId object) {
  const Frame& frame = graph_.frames[frame_];
  const uint64_t signature =
      hashed(hashed(frame.sampler, reinterpret_cast<uintptr_t>(graph_[object].op)), graph_[object].signature);
  const NodeId drawn = add(Node::Draw);
  graph_[drawn].signature = signature;
  graph_[drawn].distribution = object;
  if (!frame.remembered) return drawn;
  const auto [memory, isNew] = remembered_.try_emplace(op_);
  if (isNew) memory->second = add(Node::Unknown);
  graph_.connect(memory->second, drawn, Via::Hidden);
  return drawn;
}

void Tracer::readParameters(NodeId distribution, NodeId to, int depth) {
  link(distribution, to, Via::Control);
  if (depth > kDeepestDistribution || isSpent()) return;
  // Each parameter is one operand, whichever distribution has it.
  NodeIds parameters;
  for (const NodeId object : objectsOf(distribution)) {
    if (graph_[object].op->code != Code::Make) continue;
    const NodeIds& parts = graph_[object].parts;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (i == parameters.size()) parameters.push_back(add(Node::Join));
      if (graph_[object].op->operands[i]->type->kind == TypeInfo::Sum) {
        readParameters(parts[i], parameters[i], depth + 1);
      } else {
        read(parts[i], parameters[i], Via::Copy);
      }
    }
  }
  for (const NodeId parameter : parameters) link(parameter, to, Via::Operand);
}

void Tracer::observe(const Op& op, const NodeIds& operands) {
  graph_.frames[graph_.frames[frame_].query].observes = true;
  const Span observed = Span(operands).subspan(1);
  const NodeId value = compute(Node::Join, observed, Via::Copy);
  const NodeId observation = add(Node::Observation);
  graph_[observation].parts = {value};
  readParameters(operands[0], observation, 0);

  const NodeIds objects = objectsOf(operands[0]);
  if (objects.size() != 1) return;
  graph_[observation].distribution = objects[0];
  if (familyAt(graph_[objects[0]]) != "Delta") return;
  const NodeId holds =
      equality(observed, graph_[objects[0]].parts, typesOf({op.operands.begin() + 1, op.operands.end()}));
  link(holds, add(Node::Condition), Via::Copy);
}

void Tracer::weigh(const Op& op, NodeId amount) {
  if (op.integer != 0) return;  // the correction of a proposal
  graph_.frames[graph_.frames[frame_].query].observes = true;
  const Op* choice = definedBy(op.operands[0], Code::Select);
  const Op* otherwise = choice ? definedBy(choice->operands[2], Code::Const) : nullptr;
  if (otherwise && otherwise->real == -INFINITY) {
    link(active_->values.at(choice->operands[0]), add(Node::Condition), Via::Copy);
  } else {
    link(amount, add(Node::Factor), Via::Copy);
  }
}

}  // namespace shoal::passes::provenance
