#include "passes/replay.h"

#include <unordered_set>
#include <utility>

#include "ir/effects.h"
#include "passes/address.h"
#include "passes/natives.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

enum Answer : int64_t { kDraw, kReuse, kKeep };  // of rt::Replay::begin

void lowerDraw(Builder code, const Op& draw) {
  Value* distribution = draw.operands[0];
  Value* continuous = code.integer(isContinuousReal(distribution) ? 1 : 0);
  Value* parameter = code.integer(draw.integer > 0 ? 1 : 0);
  Value* answer =
      callNative(code, "replay_begin", {draw.operands[1], continuous, parameter}, {code.module.intType()})
          ->result();
  Op* choice = code.branch(code.apply(Code::Ne, {answer, code.integer(kDraw)}), {});

  Builder reuses = code.inside(choice, 0);
  Values leaves;
  for (const Value* result : draw.results)
    leaves.push_back(readLeaf(reuses, "replay_reuse", {}, result->type));
  reuses.exit(choice, leaves);

  Builder makes = code.inside(choice, 1);
  leaves = makes.add(Code::Sample, {distribution}, typesOf(draw.results))->results;
  for (Value* leaf : leaves) callNative(makes, leafNative("replay_note", leaf->type), {asWord(makes, leaf)});
  makes.exit(choice, leaves);
  takeResults(choice, draw.results);

  leaves = draw.results;
  leaves.insert(leaves.begin(), distribution);
  code.when(code.apply(Code::Ne, {answer, code.integer(kKeep)}), [&](Builder& scores) {
    Value* density = invokeReal(scores, "logdraw", leaves);
    scores.add(Code::Weigh, callNative(scores, "replay_end", {density}, {density->type})->results)->integer =
        1;
  });
}

void lower(Module& module, Region& region, bool ofModel) {
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) lower(module, nested, ofModel);
    if (isAddressed(*op)) {
      lowerDraw({module, region, op->where}, *op);
    } else if (op->code != Code::Track) {
      region.ops.push_back(op);
    }
    if (ofModel && (op->code == Code::Observe || op->code == Code::Weigh)) {
      Builder code(module, region, op->where);
      callNative(code, "replay_pass", {});
    }
  }
}

void reach(const Function* function, std::unordered_set<const Function*>& reached) {
  if (!reached.insert(function).second) return;
  walk(function->body, [&](const Op* op) {
    if (op->code == Code::Call || op->code == Code::Invoke)
      for (const Function* callee : calleesOf(*op)) reach(callee, reached);
  });
}

}  // namespace

void lowerToReplay(Module& module) {
  std::unordered_set<const Function*> ofModel;
  reach(module.model, ofModel);
  for (Function* function : module.functions) lower(module, function->body, ofModel.contains(function));
}

}  // namespace shoal::passes
