#include "passes/regroup.h"

#include <algorithm>
#include <map>

#include "ir/builder.h"
#include "ir/clone.h"
#include "ir/stages.h"
#include "passes/placement.h"
#include "passes/regroup/plan.h"
#include "passes/specialize.h"

namespace shoal::passes {

using namespace ir;
using regroup::Plan;
using regroup::Site;

namespace {

// What follows a construct that nothing leaves may use values that no frame holds.
bool endsAfter(Builder& out, const Op* op) {
  if (op->regions.empty() || !exitsTo(op).empty()) return false;
  out.add(Code::Unreachable);
  return true;
}

// A stage's first varying parameter is a depth: that of the frame to which its function returns, or that of
// the frame which it resumes. The kernel's own calls have the frame 0.
class Stager {
 public:
  Stager(Module& module, Function& kernel, Plan plan)
      : module_(module), kernel_(kernel), plan_(std::move(plan)) {
    std::ranges::remove_copy_if(kernel.parameters(), std::back_inserter(uniforms_), isVarying);
  }

  void run() {
    const auto callees = std::span(plan_.functions).subspan(1);
    for (const Function* callee : callees)
      starts_[callee] = addStage(callee->name + ".start", passed(*callee, callee->parameters()));
    for (const Site& site : plan_.sites)
      resumes_[site.call()] = addStage(site.caller->name + ".resume", site.call()->results);
    for (const Function* callee : callees) emitStart(*callee);
    for (const Site& site : plan_.sites) emitResume(site);

    Region body{kernel_.parameters()};
    Text text{Cloner(module_)};
    copy({module_, body}, text, kernel_.body.ops);
    kernel_.body = std::move(body);
  }

 private:
  // The copy of a function's code that one stage holds.
  struct Text {
    Cloner copies;
    Value* depth = nullptr;  // of the frame to return to; null in the kernel
    Op* body = nullptr;      // left in place of a return
  };

  // Those of a function's arguments that have to travel with a particle.
  Values passed(const Function& function, const Values& arguments) const {
    Values values;
    for (size_t i = 0; i < arguments.size(); ++i)
      if (!plan_.invariants.contains(function.parameters()[i])) values.push_back(arguments[i]);
    return values;
  }

  Function* addStage(const std::string& name, const Values& received) {
    Function* stage = module_.addFunction(name, {}, kernel_.results);
    stage->role = Function::Role::Stage;
    stage->vector = true;
    stage->where = kernel_.where;
    stage->resultShapes = kernel_.resultShapes;
    Values& parameters = stage->body.arguments;
    for (const Value* uniform : uniforms_)
      parameters.push_back(module_.newValue(uniform->type, uniform->shape));
    parameters.push_back(module_.newValue(module_.intType(), Shape::Varying));
    for (const Value* value : received) parameters.push_back(module_.newValue(value->type, Shape::Varying));
    return stage;
  }

  // Gives the stage's copy of `source` all that it does not compute or restore.
  Text open(Function& stage, const Function& source, const Values& received) const {
    const Values& parameters = stage.parameters();
    Text text{Cloner(module_), parameters[uniforms_.size()]};
    for (const auto& [value, uniform] : plan_.invariants)
      text.copies.map(value, parameters[positionOf(uniforms_, uniform)]);
    text.copies.map(received, {parameters.end() - std::ssize(received), parameters.end()});
    walk(source.body, [&](const Op* op) {
      if (op->results.size() == 1 && isRecomputed(op->result()))
        stage.body.ops.push_back(text.copies.clone(*op));
    });
    return text;
  }

  void emitStart(const Function& function) {
    Function& stage = *starts_[&function];
    Text text = open(stage, function, passed(function, function.parameters()));
    Builder out(module_, stage.body, function.where);
    text.body = out.branch(out.apply(Code::Lt, {text.depth, out.integer(kMostFrames - 1)}), function.results);
    Builder deep = out.inside(text.body, 1);
    deep.exit(text.body,
              deep.call(const_cast<Function*>(&function), text.copies[function.parameters()])->results);
    copy(out.inside(text.body), text, function.body.ops);
    emitReturn(out, text, function);
    reshapeLanes(stage);
  }

  void emitResume(const Site& site) {
    Function& stage = *resumes_[site.call()];
    Text text = open(stage, *site.caller, site.call()->results);
    Builder out(module_, stage.body, site.call()->where);
    Value* frame = site.caller == &kernel_ ? out.integer(0) : text.depth;
    text.copies.map(site.saved, out.add(Code::Restore, {frame}, typesOf(site.saved))->results);
    if (site.caller == &kernel_) {
      text.depth = nullptr;
      resume(out, text, site.path, nullptr);
    } else {
      text.depth = out.apply(Code::WrapAdd, {frame, out.integer(-1)});
      text.body = out.block(site.caller->results);
      resume(out.inside(text.body), text, site.path, nullptr);
      emitReturn(out, text, *site.caller);
    }
    reshapeLanes(stage);
  }

  // What follows the end of a path. Each construct that it lies in becomes a block with the rest of its
  // region.
  void resume(Builder out, Text& text, std::span<const regroup::Place> path, const Op* owner) {
    const auto [region, position] = path.front();
    if (const Op* construct = path.front().op(); path.size() > 1) {
      Op* block = out.block(typesOf(construct->results));
      text.copies.map(construct, block);
      resume(out.inside(block), text, path.subspan(1), construct);
      if (endsAfter(out, block)) return;
      text.copies.map(construct->results, block->results);
    }
    const auto rest = std::span(region->ops).subspan(position + 1);
    if (rest.back()->code != Code::Next) return copy(out, text, rest);
    copy(out, text, rest.first(rest.size() - 1));
    if (out.ended()) return;
    Op* block = text.copies[const_cast<Op*>(owner)];
    const Values again = text.copies[rest.back()->operands];
    Op* loop = copy(out, text, *owner);
    loop->operands = again;
    out.exit(block, loop->results);
  }

  Op* copy(Builder& out, Text& text, const Op& op) {
    Op* shell = out.region().ops.emplace_back(text.copies.shell(op));
    for (size_t i = 0; i < op.regions.size(); ++i) copy(out.inside(shell, i), text, op.regions[i].ops);
    return shell;
  }

  void copy(Builder out, Text& text, std::span<Op* const> ops) {
    for (const Op* op : ops) {
      out.where = op->where;
      if (resumes_.contains(op)) return emitCall(out, text, *std::ranges::find(plan_.sites, op, &Site::call));
      if (op->code == Code::Return && text.body) return out.exit(text.body, text.copies[op->operands]);
      if (endsAfter(out, copy(out, text, *op))) return;
    }
  }

  // The calls of a function from the kernel, or else from elsewhere. The depth tells those two apart.
  std::vector<const Site*> callsOf(const Function* callee, bool fromKernel) const {
    std::vector<const Site*> sites;
    for (const Site& site : plan_.sites)
      if (site.call()->callee == callee && (site.caller == &kernel_) == fromKernel) sites.push_back(&site);
    return sites;
  }

  // Among several, the frame holds the call's number in this word.
  static int64_t linkWord(const std::vector<const Site*>& sites) {
    return std::ssize(
        std::ranges::max(sites, {}, [](const Site* site) { return site->saved.size(); })->saved);
  }

  void emitCall(Builder& out, const Text& text, const Site& site) {
    const Function* callee = site.call()->callee;
    Value* frame = text.depth ? out.apply(Code::WrapAdd, {text.depth, out.integer(1)}) : out.integer(0);
    out.add(Code::Save, joined({frame}, text.copies[site.saved]));
    if (const auto sites = callsOf(callee, site.caller == &kernel_); sites.size() > 1)
      out.add(Code::Save, {frame, out.integer(std::ranges::find(sites, &site) - sites.begin())})->integer =
          linkWord(sites);
    out.add(Code::HandOver, joined({frame}, passed(*callee, text.copies[site.call()->operands])))->callee =
        starts_[callee];
  }

  void emitReturn(Builder& out, const Text& text, const Function& function) {
    const auto returnAmong = [&](Builder& arm, const std::vector<const Site*>& sites) {
      const auto handOver = [&](Builder& at, const Site* site) {
        at.add(Code::HandOver, joined({text.depth}, text.body->results))->callee = resumes_[site->call()];
      };
      Value* link = sites.size() > 1
                        ? arm.value(Code::Restore, {text.depth}, module_.intType(), linkWord(sites))
                        : nullptr;
      for (int64_t i = 1; i < std::ssize(sites); ++i)
        arm.when(arm.apply(Code::Eq, {link, arm.integer(i)}), [&](Builder& at) { handOver(at, sites[i]); });
      handOver(arm, sites[0]);
    };
    const auto outermost = callsOf(&function, true);
    const auto others = callsOf(&function, false);
    if (!outermost.empty() && !others.empty())
      out.when(out.apply(Code::Eq, {text.depth, out.integer(0)}),
               [&](Builder& arm) { returnAmong(arm, outermost); });
    returnAmong(out, others.empty() ? outermost : others);
  }

  Module& module_;
  Function& kernel_;
  const Plan plan_;
  Values uniforms_;  // the kernel's parameters that are not varying
  std::map<const Function*, Function*> starts_;
  std::map<const Op*, Function*> resumes_;  // by the call that they follow
};

}  // namespace

void regroupRecursions(Module& module) {
  const Effects effects(module);
  for (Function* kernel : std::vector(module.functions)) {
    if (kernel->role != Function::Role::Kernel || !kernel->vector) continue;
    if (std::optional<Plan> plan = regroup::planStages(*kernel, effects))
      Stager(module, *kernel, std::move(*plan)).run();
  }
}

}  // namespace shoal::passes
