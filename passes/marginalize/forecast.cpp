#include "passes/marginalize/forecast.h"

#include <algorithm>

#include "ir/structure.h"
#include "passes/placement.h"

namespace shoal::passes::conjugate {

using namespace ir;

namespace {

// A symbolic value counts as uniform for as long as its belief's structure is.
class Forecaster {
 public:
  Forecaster(const Flow& flow, const Groups& groups, const Copy& copy, const Effects& effects)
      : flow_(flow), groups_(groups), copy_(copy), effects_(effects) {}

  Forecast run() {
    do {
      changed_ = false;
      for (const Function* function : copy_.functions) visit(function->body, inKernel_.contains(function));
    } while (changed_);
    found_.heavy.insert(found_.divergent.begin(), found_.divergent.end());
    found_.varying.insert(found_.heavy.begin(), found_.heavy.end());
    return found_;
  }

 private:
  Shape of(const Value* value) { return shapes_[value]; }
  bool varies(const Value* value) { return of(value) == Shape::Varying; }

  void raise(const Value* value, Shape shape) {
    if (shape == Shape::Columns && !value->type->isReference()) shape = Shape::Varying;
    changed_ |= shape > of(value);
    shapes_[value] = std::max(shape, of(value));
  }

  void join(const Values& to, const Values& from) {
    for (size_t i = 0; i < to.size(); ++i) raise(to[i], of(from[i]));
  }

  void diverge(const Op* op) {
    changed_ |= divergent_.insert(op).second;
    for (const Value* result : op->results) raise(result, Shape::Varying);
  }

  void noteGroups(const Op& op, GroupSet& set) const {
    for (const Value* result : op.results) groups_.addGroupsOf(result, set);
    if (const Site* site = flow_.siteAt(op)) set.insert(groups_.gaussiansAt(*site));
  }

  void visitSite(const Site& site) {
    const Values& parameters = site.make->operands;
    const auto isRagged = [&](const Value* value) { return value->type->isReference() && varies(value); };
    const bool ragged = std::ranges::any_of(parameters, isRagged);
    if (groups_.gaussiansAt(site) != kNoGroup) {
      if (ragged) noteGroups(*site.op, found_.divergent);
      if (of(parameters[1]) != Shape::Uniform) noteGroups(*site.op, found_.heavy);
      const Value* child = site.op->code == Code::Observe ? site.op->operands[1] : nullptr;
      if (of(parameters[0]) != Shape::Uniform || (child ? of(child) != Shape::Uniform : !site.symbolic))
        noteGroups(*site.op, found_.varying);
    }
    if (site.symbolic) return;
    for (const Value* result : site.op->results) raise(result, ragged ? Shape::Varying : Shape::Columns);
  }

  void transfer(const Op& op) {
    const bool selects = op.code == Code::Load || op.code == Code::Store || op.code == Code::Take;
    const bool chosen = op.code == Code::Select ? varies(op.operands[0]) : selects && varies(op.operands[1]);
    Shape shape = chosen                                   ? Shape::Varying
                  : effects_.of(op) & (kDraws | kParticle) ? Shape::Columns
                                                           : Shape::Uniform;
    for (size_t i = 0; i < op.operands.size(); ++i) {
      const Value* operand = op.operands[i];
      const bool isObject = operand->type->isReference();
      const bool passes = flow_.passing(op, i) || buildsArray(op) || op.code == Code::Select;
      const bool realised = !isObject && flow_.kind(flow_.of(operand)) && !passes;
      if (isObject) shape = std::max(shape, of(operand));
      if (realised || (!isObject && varies(operand))) shape = std::max(shape, Shape::Columns);
      if ((op.code == Code::Mul || op.code == Code::Div) && varies(operand) && !passes)
        noteGroups(op, found_.heavy);
    }
    if (op.code == Code::Length && shape != Shape::Varying) return;
    if (shape != Shape::Uniform) noteGroups(op, found_.varying);
    if (chosen) noteGroups(op, found_.divergent);
    for (const Value* result : op.results) raise(result, shape);
  }

  void visit(const Region& region, bool inKernel) {
    for (const Op* op : region.ops) {
      if (op->code == Code::If && varies(op->operands[0])) diverge(op);
      if (inKernel || divergent_.contains(op)) noteGroups(*op, found_.divergent);
      if (const Values* receivers = receiversOf(*op, path_.empty() ? nullptr : path_.back()))
        join(*receivers, op->operands);
      if (op->code == Code::Exit) {
        bool leaves = false;
        for (auto at = path_.rbegin(); at == path_.rbegin() || at[-1] != op->target; ++at) {
          leaves |= divergent_.contains(*at);
          if (leaves) diverge(*at);
        }
      } else if (!op->regions.empty()) {
        path_.push_back(op);
        for (const Region& nested : op->regions) visit(nested, inKernel || divergent_.contains(op));
        path_.pop_back();
      } else if (copy_.calls(*op)) {
        if (inKernel) changed_ |= inKernel_.insert(op->callee).second;
        join(op->callee->parameters(), op->operands);
        if (const Op* last = op->callee->body.ops.back(); last->code == Code::Return)
          join(op->results, last->operands);
      } else if (const Site* site = flow_.siteAt(*op)) {
        visitSite(*site);
      } else if (!op->results.empty()) {
        transfer(*op);
      }
    }
  }

  const Flow& flow_;
  const Groups& groups_;
  const Copy& copy_;
  const Effects& effects_;
  Forecast found_;
  std::unordered_map<const Value*, Shape> shapes_;
  std::unordered_set<const Op*> divergent_;
  std::unordered_set<const Function*> inKernel_;
  std::vector<const Op*> path_;
  bool changed_ = false;
};

}  // namespace

Forecast forecastShapes(const Flow& flow, const Groups& groups, const Copy& copy, const Effects& effects) {
  return Forecaster(flow, groups, copy, effects).run();
}

}  // namespace shoal::passes::conjugate
