#include "passes/conditional.h"

#include <cmath>
#include <utility>

#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/address.h"
#include "passes/loops/threading.h"
#include "passes/markov.h"
#include "passes/natives.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

// A draw that has underflowed onto a pole of its density must not make a weight infinite.
constexpr double kGreatestLogDensity = 1e6;

// A native's `integer` adds to its traits.
Op* withTraits(Op* native, uint32_t traits) {
  native->integer = traits;
  return native;
}

void defineLeaf(Builder& out, Value* leaf, const std::string& name, Values operands, uint32_t traits) {
  const size_t call = out.region().ops.size();
  takeResults(readLeaf(out, name, std::move(operands), leaf->type)->def, {leaf});
  withTraits(out.region().ops[call], traits);
}

void logDraws(Module& module, Region& region) {
  constexpr uint32_t kLogs = kParticle | kWrites;
  for (Op* op : std::exchange(region.ops, {})) {
    for (Region& nested : op->regions) logDraws(module, nested);
    if (!isAddressed(*op)) {
      region.ops.push_back(op);
      continue;
    }
    Builder out(module, region, op->where);
    Value* address = op->operands[1];
    const Values drawn = out.add(Code::Sample, {op->operands[0]}, typesOf(op->results))->results;
    for (size_t i = 0; i < drawn.size(); ++i)
      defineLeaf(out, op->results[i], "logged", {address, asWord(out, drawn[i])}, kLogs);
    if (drawn.empty()) withTraits(callNative(out, "logged_nothing", {address}, {module.intType()}), kLogs);
  }
}

void requireEqual(Builder& out, Value* left, Value* right) {
  observeTruth(out, out.apply(Code::Eq, {left, right}), true)->integer = 1;
}

// Reads a draw's retained value and weighs by its density. Returns the position of the next.
Value* scoreRetained(Builder& out, const Op& draw, Value* position) {
  // The address tells kinds of distribution apart, and the kind may depend on the past.
  Value* retained = callNative(out, "retained_address", {position}, {out.module.intType()})->result();
  requireEqual(out, retained, draw.operands[1]);

  const auto advance = [&] { position = out.apply(Code::WrapAdd, {position, out.integer(1)}); };
  Values operands{draw.operands[0]};
  for (Value* leaf : draw.results) {
    defineLeaf(out, leaf, "retained", {position}, kPure);
    operands.push_back(leaf);
    advance();
  }
  if (draw.results.empty()) advance();
  Value* density = invokeReal(out, "logdraw", operands);
  out.add(Code::Weigh, {out.apply(Code::Min, {density, out.real(kGreatestLogDensity)})})->integer = 1;
  return position;
}

// Copies as many steps of a loop as its order into a block, which gives 1 if they all came to their end and 0
// if one left the loop.
class StepCopier {
 public:
  StepCopier(const MarkovLoop& markov, Builder& out)
      : markov_(markov), block_(out.block({out.module.intType()})) {
    Builder inside = out.inside(block_);
    const Region& body = markov.loop->regions[0];
    Values carried = body.arguments;
    for (int step = 0; step < markov.order; ++step) {
      Cloner copies(out.module);
      copies.map(body.arguments, carried);
      copy(body, inside, copies);
      carried = copies[nextOf(*markov.loop)->operands];
    }
    inside.exit(block_, {inside.integer(1)});
  }

  Op* block() const { return block_; }

 private:
  void copy(const Region& region, Builder& out, Cloner& copies) {
    for (const Op* op : region.ops) {
      if (op == nextOf(*markov_.loop)) return;
      const auto assumed = op->results.empty() ? markov_.assumed.end() : markov_.assumed.find(op->result());
      if (op->target && copies[op->target] == op->target) {
        out.exit(block_, {out.integer(0)});
      } else if (assumed != markov_.assumed.end()) {
        copies.map(op->result(), out.boolean(assumed->second));
      } else if (markov_.unreadStores.contains(op)) {
        copies.map(op->result(), copies[op->operands[0]]);
      } else if (op->code != Code::Checkpoint && op->code != Code::Track) {
        Op* shell = out.region().ops.emplace_back(copies.shell(*op));
        for (size_t i = 0; i < op->regions.size(); ++i) {
          Builder nested = out.inside(shell, i);
          copy(op->regions[i], nested, copies);
        }
      }
    }
  }

  const MarkovLoop& markov_;
  Op* block_;
};

void rehearse(Builder& out, const MarkovLoop& markov) {
  const Type integer = out.module.intType();
  Value* state = markov.matched.empty() ? nullptr : hashInto(out, out.integer(0), markov.matched);
  if (state) withTraits(callNative(out, "note_state", {state}, {integer}), kParticle | kWrites);
  Value* begun =
      withTraits(callNative(out, "begin_rehearsal", {}, {out.module.intType()}), kWrites)->result();
  out.when(out.apply(Code::Ne, {begun, out.integer(0)}), [&](Builder& arm) {
    if (state) requireEqual(arm, state, callNative(arm, "retained_state", {}, {integer})->result());
    Value* start = arm.integer(0);
    Op* step = StepCopier(markov, arm).block();
    threadVariables(
        out.module, step->regions[0], {start}, [](const Op* op) { return isAddressed(*op); },
        [](Builder& here, Op* op, Values& position) {
          if (isAddressed(*op)) position[0] = scoreRetained(here, *op, position[0]);
          return !isAddressed(*op);
        });
    withTraits(callNative(arm, "end_rehearsal", step->results, {}), kWrites);
  });
}

void prepend(Region& region, const Region& first) {
  region.ops.insert(region.ops.begin(), first.ops.begin(), first.ops.end());
}

std::string describe(const MarkovLoop& markov) {
  std::string text = "Markov: ancestors are sampled";
  if (markov.order == 1) text += " from one step's density";
  if (markov.order > 1) text += format(" from the density of {} steps", markov.order);
  if (!markov.matched.empty()) text += " among the particles that share the retained one's discrete state";
  return text;
}

void addRehearsals(Module& module) {
  const std::vector<MarkovLoop> loops = findMarkovLoops(module);
  for (const MarkovLoop& markov : loops) {
    Region& body = markov.loop->regions[0];
    Region added;
    Builder out(module, added, markov.loop->where);
    if (markov.skipped == 0) {
      rehearse(out, markov);
    } else {
      const CountedLoop counted = asCounted(*markov.loop).value();
      Value* last = out.apply(Code::WrapAdd, {counted.from, out.integer(markov.skipped - 1)});
      out.when(out.apply(Code::Lt, {last, body.arguments[counted.counter]}),
               [&](Builder& later) { rehearse(later, markov); });
    }
    prepend(body, added);
    module.notes.push_back({markov.loop->where, describe(markov)});
  }
  if (loops.empty()) {
    module.notes.push_back({module.model->where, "not proved Markov: ancestors are sampled by replay"});
    return;
  }
  Region added;
  Builder out(module, added, module.model->where);
  withTraits(callNative(out, "note_markov", {}, {}), kWrites);
  prepend(module.model->body, added);
}

}  // namespace

void lowerConditional(Module& module, bool ancestors) {
  if (ancestors) addRehearsals(module);
  for (Function* function : module.functions) logDraws(module, function->body);
}

}  // namespace shoal::passes
