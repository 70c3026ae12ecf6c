#include "passes/simplify.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/clone.h"
#include "ir/effects.h"
#include "passes/simplify/dead_code.h"
#include "passes/simplify/fold.h"
#include "passes/simplify/inlining.h"
#include "passes/simplify/restructure.h"
#include "passes/simplify/views.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int kRounds = 2;  // the second sees through the control that the first flattened
constexpr int64_t kMaxTrips = 8;
constexpr size_t kMaxUnrolledCost = 400;
constexpr int kMaxSelfInlining = 3;  // a method can reach itself, as in Truncated(Truncated(d))

// Rebuilds one function from the top down, so that an inlined body is simplified knowing its arguments.
class Rebuilder {
 public:
  Rebuilder(Module& module, const Effects& effects, InliningPolicy& policy, bool setsGlobals)
      : out_(module, effects, setsGlobals), policy_(policy) {}

  void run(Function& function) {
    Region body{function.parameters()};
    Frame frame{Cloner(out_.module)};
    active_.push_back(&function);
    {
      const Emitter::Scope scope(out_, body);
      emitAll(function.body, frame);
    }
    body.ops.insert(body.ops.begin(), out_.constants().begin(), out_.constants().end());
    function.body = std::move(body);
  }

 private:
  struct Frame {
    Cloner copies;
    Location caller;  // the place of code that has none
  };

  // Returns the operands of the region's `return` or `next` instead of emitting it, if `intercepts`.
  std::optional<Values> emitAll(const Region& region, Frame& frame, bool intercepts = false) {
    for (const Op* op : region.ops) {
      if (out_.ended()) break;
      if (intercepts && (op->code == Code::Return || op->code == Code::Next))
        return frame.copies[op->operands];
      Op* copy = frame.copies.shell(*op);
      if (!copy->where) copy->where = frame.caller;
      copy->divergent = false;
      frame.copies.map(op->results, op->regions.empty() ? emitPlain(copy) : emitNested(*op, copy, frame));
    }
    return std::nullopt;
  }

  Values emitPlain(Op* op) {
    const Op* make = op->code == Code::Invoke ? definedBy(op->operands[0], Code::Make) : nullptr;
    if (make) {
      op->code = Code::Call;
      op->callee = make->result()->type->cases[make->integer].methods.at(std::exchange(op->text, {}));
      op->operands.erase(op->operands.begin());
      op->operands.insert(op->operands.begin(), make->operands.begin(), make->operands.end());
    }
    if (op->code != Code::Call || std::ranges::count(active_, op->callee) >= kMaxSelfInlining ||
        !policy_.inlines(*op->callee, op->operands, out_.emitted()))
      return out_.emit(op);
    Frame frame{Cloner(out_.module), op->where};
    frame.copies.map(op->callee->parameters(), op->operands);
    active_.push_back(op->callee);
    const std::optional<Values> results = emitAll(op->callee->body, frame, true);
    active_.pop_back();
    return results.value_or(op->results);
  }

  Values emitNested(const Op& source, Op* copy, Frame& frame) {
    if (source.code == Code::If) {
      emitArms(source, copy, frame);
    } else if (!unroll(source, copy, frame)) {
      if (const Op* next = source.code == Code::Loop ? nextOf(source) : nullptr) {
        const Values& arguments = source.regions[0].arguments;
        for (size_t i = 0; i < arguments.size(); ++i)
          if (next->operands[i] == arguments[i]) frame.copies.map(arguments[i], copy->operands[i]);
      }
      const Emitter::Scope scope(out_, copy->regions[0]);
      emitAll(source.regions[0], frame);
    }
    return emitConstruct(out_, copy);
  }

  static void makeBlock(Op* op) {
    op->code = Code::Block;
    op->operands.clear();
    op->regions.assign(1, {});
  }

  void emitArms(const Op& source, Op* copy, Frame& frame) {
    Value* condition = copy->operands[0];
    const Op* negation = definedBy(condition, Code::Not);
    const size_t swap = negation ? 1 : 0;
    condition = copy->operands[0] = out_.resolve(negation ? negation->operands[0] : condition);
    if (const std::optional<int64_t> truth = constantOf(condition)) {
      makeBlock(copy);
      const Emitter::Scope scope(out_, copy->regions[0]);
      emitAll(source.regions[(*truth ? 0 : 1) ^ swap], frame);
      return;
    }
    for (const size_t side : {0, 1}) {
      const Emitter::Scope scope(out_, copy->regions[side]);
      out_.assume(condition, side == 0);
      emitAll(source.regions[side ^ swap], frame);
    }
  }

  // A short loop over small arrays is spelled out, after which the arrays are usually not needed at all.
  bool unroll(const Op& source, Op* copy, Frame& frame) {
    const std::optional<CountedLoop> counted = source.code == Code::Loop ? asCounted(source) : std::nullopt;
    if (!counted) return false;
    const std::optional<int64_t> from = constantOf(frame.copies[counted->from]);
    const std::optional<int64_t> bound = constantOf(frame.copies[counted->bound]);
    if (!from || !bound || *from < 0 || *bound > kMaxTrips) return false;
    const auto trips = size_t(std::max<int64_t>(std::max<int64_t>(*bound, 0) - *from, 1));
    const Region& body = source.regions[0];
    if (unrolled_ * trips * policy_.cost(body) > kMaxUnrolledCost) return false;
    if (std::ranges::none_of(copy->operands, isSpelledOut) &&
        std::ranges::none_of(frame.copies[freeValues(body.ops)], isSpelledOut))
      return false;

    std::optional<Values> arguments = copy->operands;
    makeBlock(copy);
    const Emitter::Scope scope(out_, copy->regions[0]);
    unrolled_ *= trips;
    while (arguments) {
      frame.copies.map(body.arguments, *arguments);
      arguments = emitAll(body, frame, true);
    }
    unrolled_ /= trips;
    return true;
  }

  Emitter out_;
  InliningPolicy& policy_;
  std::vector<const Function*> active_;
  size_t unrolled_ = 1;
};

}  // namespace

void simplify(Module& module) {
  for (int round = 0; round < kRounds; ++round) {
    markRecursion(module);
    InliningPolicy policy(module);
    const Effects effects(module);
    // Methods wait until a call to them is resolved, since most never are.
    std::vector<Function*> pending = module.model ? std::vector{module.init, module.model} : module.functions;
    std::unordered_set<const Function*> done;
    while (!pending.empty()) {
      Function* function = pending.back();
      pending.pop_back();
      if (!function || !done.insert(function).second) continue;
      if (round > 0) readThroughPushes(module, *function);
      Rebuilder(module, effects, policy, function == module.init).run(*function);
      removeDeadCode(*function, effects);
      walk(function->body, [&](const Op* op) {
        if (op->callee) pending.push_back(op->callee);
      });
    }
    removeUnreachable(module);
  }
  markRecursion(module);
}

}  // namespace shoal::passes
