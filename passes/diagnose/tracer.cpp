// Control and calls.
#include "passes/diagnose/tracer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/structure.h"
#include "support/leaves.h"

namespace shoal::passes::provenance {

using namespace ir;

namespace {

// In nodes and edges.
constexpr size_t kLeastBudget = 30'000;
constexpr size_t kBudgetForOperation = 16;
constexpr uint32_t kDeepestCall = 200;

bool isNamed(const Function& function, std::string_view name) {
  return !function.where && std::string_view(function.name).substr(0, function.name.find('.')) == name;
}

// A map or a tree, rather than a closure or a distribution.
bool isDataSum(const Value* value) {
  const std::vector<Case>& cases = value->type->cases;
  return !cases.empty() && cases.front().methods.empty();
}

bool isObject(Type type) { return type->isReference(); }

bool callsItself(const Function& function) {
  bool found = false;
  walk(function.body, [&](const Op* op) { found |= op->code == Code::Call && op->callee == &function; });
  return found;
}

bool givesDistribution(const Function& function) {
  return std::ranges::any_of(function.results, [](Type type) { return type->name.starts_with("Dist<"); });
}

}  // namespace

Tracer::Tracer(const Module& module) : module_(module), budget_(kLeastBudget) {
  for (const Function* function : module.functions) budget_ += kBudgetForOperation * sizeOf(function->body);
}

Graph Tracer::run() {
  enter(*module_.init, {}, {});
  graph_.results = enter(*module_.model, {}, {});
  for (const NodeId result : graph_.results) read(result, add(Node::Report), Via::Copy);
  return std::move(graph_);
}

bool Tracer::isSpent() const { return graph_.size() + graph_.edgeCount > budget_; }

void Tracer::visit(const Region& region) {
  for (const Op* op : region.ops) {
    NodeIds operands;
    for (const Value* operand : op->operands) operands.push_back(active_->values.at(operand));
    const Op* outer = std::exchange(op_, op);
    const NodeIds results = evaluate(*op, operands);
    op_ = outer;
    for (size_t i = 0; i < op->results.size(); ++i) active_->values[op->results[i]] = results[i];
  }
}

NodeIds Tracer::evaluate(const Op& op, const NodeIds& operands) {
  const Types results = typesOf(op.results);
  switch (op.code) {
    case Code::Const: {
      const NodeId constant = add(Node::Computed);
      graph_[constant].signature =
          hashed(hashed(std::hash<std::string>()(op.text), op.integer), std::bit_cast<uint64_t>(op.real));
      return {constant};
    }
    case Code::Null: return add(Node::Join, results);
    case Code::Global: return {global(op)};
    case Code::SetGlobal:
      if (!leafOfInputs(module_.schema, op.integer)) globals_[op.integer] = operands[0];
      return {};
    case Code::Eq:
      if (op.operands[0]->type->kind != TypeInfo::Real) break;
      return {compute(Node::Equality, operands, Via::Operand)};
    case Code::Select: return merge({{operands[1]}, {operands[2]}}, operands[0], results);

    case Code::ArrayOf:
    case Code::Reserve:
    case Code::Length:
    case Code::Load:
    case Code::Store:
    case Code::Take:
    case Code::Push:
    case Code::Pop: return array(op, operands);
    case Code::Make: {
      const NodeId object = compute(Node::Object, operands, Via::Hidden);
      graph_[object].parts = operands;
      return {object};
    }
    case Code::Fields: return fields(op, operands[0]);

    case Code::If:
    case Code::Block:
    case Code::Loop: return construct(op, operands);
    case Code::Exit: exit(op, operands); return {};
    case Code::Next:
      for (size_t i = 0; i < operands.size(); ++i) copy(operands[i], active_->path.back().operands[i]);
      return {};
    case Code::Return: active_->results = operands; return {};
    case Code::Call: return call(op, operands);
    case Code::Invoke: return invoke(op, operands);
    case Code::InferExact:
    case Code::InferSmc: return infer(op, operands);
    case Code::CallOuter: {
      Frame frame = newFrame();
      frame.query = 0;
      frame.remembered = true;
      return enter(*op.callee, Span(operands).subspan(1), frame);
    }

    case Code::Sample: return sample(operands[0], results, 0);
    case Code::Observe: observe(op, operands); return {};
    case Code::Weigh: weigh(op, operands[0]); return {};
    case Code::Track:
    case Code::SetVariable:  // a `passert`, unless it is a memory
      if (graph_.frames[frame_].remembered) return {};
      for (const NodeId operand : operands) read(operand, add(Node::Report), Via::Copy);
      return {};
    default: break;
  }
  if (results.size() != 1 || results[0]->isReference() || op.has(kParticle | kDraws))
    return unknown(operands, results);
  return {compute(Node::Computed, operands, Via::Operand)};
}

NodeIds Tracer::construct(const Op& op, const NodeIds& operands) {
  Construct entered{&op, operands};
  for (size_t i = 0; op.code == Code::Loop && i < operands.size(); ++i) {
    const Value* argument = op.regions[0].arguments[i];
    active_->values[argument] = entered.operands[i] = add(Node::Carried, argument->type);
    copy(operands[i], entered.operands[i]);
  }
  active_->path.push_back(std::move(entered));
  for (const Region& region : op.regions) visit(region);
  Construct left = std::move(active_->path.back());
  active_->path.pop_back();
  if (op.results.empty()) return {};

  NodeIds& conditions = left.conditions;
  std::ranges::sort(conditions);
  conditions.erase(std::ranges::unique(conditions).begin(), conditions.end());
  std::optional<NodeId> control;
  if (conditions.size() == 1) control = conditions[0];
  if (conditions.size() > 1) {
    control = compute(Node::Computed, conditions, Via::Operand);
    graph_[*control].where = graph_[conditions.back()].where;
  }
  const Types types = typesOf(op.results);
  if (op.code != Code::Loop) return merge(left.exits, control, types);

  NodeIds results;
  for (size_t i = 0; i < types.size(); ++i) {
    results.push_back(add(types[i]->isReference() ? Node::Join : Node::Total, types[i]));
    for (const NodeIds& exit : left.exits) copy(exit[i], results[i]);
    if (control) spread(*control, results[i], Via::Control);
  }
  return results;
}

void Tracer::exit(const Op& op, const NodeIds& operands) {
  if (operands.empty()) return;
  NodeIds conditions;
  auto at = active_->path.rbegin();
  for (;; ++at) {
    if (at->op->code == Code::If) conditions.push_back(at->operands[0]);
    if (at->op == op.target) break;
  }
  at->exits.push_back(operands);
  at->conditions.insert(at->conditions.end(), conditions.begin(), conditions.end());
}

NodeIds Tracer::call(const Op& op, const NodeIds& operands) {
  const Function& callee = *op.callee;
  if (isNamed(callee, "_posterior")) {
    const NodeId posterior = compute(Node::Object, operands, Via::Hidden);
    graph_[posterior].parts = {operands[0]};
    return {posterior};
  }
  const Types parameters = typesOf(op.operands);
  if (const size_t half = operands.size() / 2; isNamed(callee, "equal")) {
    return {equality(Span(operands).first(half), Span(operands).subspan(half),
                     {parameters.begin(), parameters.begin() + ptrdiff_t(half)})};
  }
  if (callee.where) return enter(callee, operands, newFrame());

  // The library's checks and numerical routines hold nothing of interest.
  const bool isScalar =
      std::ranges::none_of(parameters, isObject) && std::ranges::none_of(callee.results, isObject);
  if (isScalar && callee.results.size() == 1 && callee.hint != Function::Hint::Inline)
    return {compute(Node::Computed, operands, Via::Operand)};
  if (callee.results.empty() || std::ranges::any_of(op.operands, isDataSum))
    return unknown(operands, callee.results);
  return enter(callee, operands, newFrame());
}

NodeIds Tracer::invoke(const Op& op, const NodeIds& operands) {
  const Types types = typesOf(op.results);
  const NodeIds closures = op.text == "call" ? objectsOf(operands[0]) : NodeIds();
  if (closures.empty()) return unknown(operands, types);
  std::vector<NodeIds> results;
  for (const NodeId closure : closures) {
    NodeIds arguments = graph_[closure].parts;
    arguments.insert(arguments.end(), operands.begin() + 1, operands.end());
    const Case& made = op.operands[0]->type->cases[graph_[closure].op->integer];
    results.push_back(enter(*made.methods.at(op.text), arguments, newFrame()));
  }
  return merge(results, operands[0], types);
}

NodeIds Tracer::infer(const Op& op, const NodeIds& operands) {
  graph_.frames[graph_.frames[frame_].query].nests = true;
  Frame frame = newFrame();
  frame.query = FrameId(graph_.frames.size());
  frame.captures = compute(Node::Captures, operands, Via::Hidden);
  const NodeId values = enter(*op.callee, Span(operands).last(op.callee->parameters().size()), frame)[0];
  NodeIds results = unknown({&frame.captures, 1}, typesOf(op.results));
  results[0] = add(Node::Inferred, op.result()->type);
  copy(values, results[0]);
  spread(frame.captures, results[0], Via::Hidden);
  return results;
}

Frame Tracer::newFrame() const {
  const Frame& outer = graph_.frames[frame_];
  return {frame_,        outer.query,     outer.depth + 1, op_->where ? op_->where : outer.where,
          outer.sampler, outer.remembered};
}

NodeIds Tracer::enter(const Function& callee, Span arguments, const Frame& frame) {
  if ((isSpent() && frame.depth > 0) || frame.depth > kDeepestCall) return unknown(arguments, callee.results);
  Activation activation;
  // The library's `map` is no recursion when the closure that it calls uses `map` too.
  const auto [open, isNew] = open_.try_emplace({&callee, callee.where ? nullptr : op_}, &activation);
  if (!isNew) {
    const Activation& first = *open->second;
    for (size_t i = 0; first.query == frame.query && i < first.parameters.size(); ++i)
      copy(arguments[i], first.parameters[i]);
    const NodeId given = compute(Node::Unknown, arguments, Via::Hidden);
    const NodeIds results = add(Node::Join, callee.results);
    for (const NodeId result : results) spread(given, result, Via::Hidden);
    graph_.frames[graph_.frames[frame_].query].nests |= givesDistribution(callee);
    return open->second->recursions.emplace_back(results);
  }

  graph_.frames.push_back(frame);
  const FrameId outerFrame = std::exchange(frame_, FrameId(graph_.frames.size() - 1));
  Activation* outer = std::exchange(active_, &activation);
  activation.query = frame.query;
  if (callee.where && callsItself(callee)) {
    activation.parameters = add(Node::Join, typesOf(callee.parameters()));
    for (size_t i = 0; i < arguments.size(); ++i) copy(arguments[i], activation.parameters[i]);
    arguments = activation.parameters;
  }
  for (size_t i = 0; i < arguments.size(); ++i) activation.values[callee.parameters()[i]] = arguments[i];
  visit(callee.body);
  active_ = outer;
  frame_ = outerFrame;
  open_.erase(open);

  if (activation.results.empty()) return unknown(arguments, callee.results);
  for (const NodeIds& results : activation.recursions)
    for (size_t i = 0; i < results.size(); ++i) copy(activation.results[i], results[i]);
  return activation.results;
}

}  // namespace shoal::passes::provenance
