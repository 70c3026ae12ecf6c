#include "passes/address.h"

#include <algorithm>
#include <utility>

#include "ir/clone.h"
#include "ir/effects.h"
#include "passes/natives.h"
#include "passes/support.h"
#include "rt/abi.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kForTheModel = 1;  // marks a `call_outer` whose callee is still to be given an address

Value* plus(Builder& code, Value* hash, uint64_t constant) {
  return code.apply(Code::WrapAdd, {hash, code.integer(int64_t(constant))});
}

// rt::mix.
Value* mixed(Builder& code, Value* z) {
  const auto fold = [&](Value* x, int shift) {
    return code.apply(Code::Xor, {x, code.apply(Code::ShiftRight, {x, code.integer(shift)})});
  };
  z = code.apply(Code::WrapMul, {fold(z, 30), code.integer(int64_t(rt::kMixFirst))});
  z = code.apply(Code::WrapMul, {fold(z, 27), code.integer(int64_t(rt::kMixSecond))});
  return fold(z, 31);
}

Value* combined(Builder& code, Value* hash, Value* word) {
  return mixed(code, code.apply(Code::WrapAdd, {hash, word}));
}

Value* hashOf(Builder& code, Value* leaf) {
  if (leaf->type->isReference())
    return callNative(code, "hash_value", {leaf}, {code.module.intType()})->result();
  return leaf->type->kind == TypeInfo::Real ? code.apply(Code::RealBits, {leaf}) : asWord(code, leaf);
}

// Computed from the data and the bound parameters alone, as far as this function shows.
bool isSettled(const Value* value, int depth = 0) {
  constexpr int kDeepest = 8;
  const Op* def = value->def;
  if (!def || !def->regions.empty() || def->callee || def->code == Code::Invoke ||
      def->has(kDraws | kParticle) || depth > kDeepest)
    return false;
  return std::ranges::all_of(def->operands,
                             [&](const Value* operand) { return isSettled(operand, depth + 1); });
}

// What must go into the address for the draw's value to be scored again, or nothing if it cannot be.
std::optional<Values> scoringKey(const Op& draw) {
  Value* distribution = draw.operands[0];
  const auto countable = [](const Value* leaf) { return isCountable(leaf->type); };
  const auto isArray = [](const Value* leaf) { return leaf->type->kind == TypeInfo::Array; };
  if (!std::ranges::all_of(draw.results, countable) && !continuousSupport(distribution)) return std::nullopt;
  return std::ranges::any_of(draw.results, isArray) ? shapeArguments(distribution) : Values{};
}

class Addresser {
 public:
  explicit Addresser(Module& module) : module_(module) {
    const Effects effects(module);
    for (const Function* function : module.functions)
      walk(function->body, [&](Op* op) {
        if (op->code == Code::Call || op->code == Code::Invoke || op->code == Code::CallOuter)
          for (const Function* callee : calleesOf(*op)) draws_[callee] = effects.of(callee) & kDraws;
      });
  }

  void run() {
    const std::vector<Function*> originals = module_.functions;
    for (Function* function : originals) keyMemories(function->body);
    Region top;
    Value* root = Builder(module_, top).integer(0);
    rewrite(module_.model->body, root);
    module_.model->body.ops.insert(module_.model->body.ops.begin(), top.ops.front());
    // Queries reach the model's memories from functions that are otherwise left as they are.
    for (size_t i = 0; i < module_.functions.size(); ++i) {
      Function* function = module_.functions[i];
      if (const auto base = bases_.find(function); base != bases_.end())
        rewrite(function->body, base->second);
      walk(function->body, [&](Op* op) {
        if (op->code != Code::CallOuter || op->integer != kForTheModel) return;
        op->callee = addressed(op->callee);
        op->integer = 0;
      });
    }
    removeUnreachable(module_);
  }

 private:
  uint64_t newSite() { return rt::mix(++sites_ * rt::kSlotStride); }

  bool callsDrawer(const Op& op) {
    return std::ranges::any_of(calleesOf(op), [&](const Function* callee) { return draws_[callee]; });
  }

  bool needsAddress(const Op* op) {
    if (op->code == Code::Sample) return familyOf(op->operands[0]) != "Delta";
    if (op->code == Code::InferSmc)
      return !std::ranges::all_of(op->operands, [](auto* v) { return isSettled(v); });
    return (op->code == Code::Call || op->code == Code::Invoke) && callsDrawer(*op);
  }

  // A copy that takes the address of its call as a last parameter. Its body is rewritten later.
  Function* addressed(const Function* function) {
    Function*& copy = copies_[function];
    if (copy) return copy;
    copy = Cloner(module_).clone(*function);
    bases_[copy] = copy->body.arguments.emplace_back(module_.newValue(module_.intType()));
    return copy;
  }

  // The model's own memory, which is at depth 0, draws at an address that comes from the key.
  void keyMemories(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      for (Region& nested : op->regions) keyMemories(nested);
      if (op->code != Code::CallOuter || !callsDrawer(*op)) {
        region.ops.push_back(op);
        continue;
      }
      Builder code(module_, region, op->where);
      Op* choice = code.branch(code.apply(Code::Eq, {op->operands[0], code.integer(0)}), {});
      for (const size_t side : {0, 1}) {
        Builder arm = code.inside(choice, side);
        Values operands = op->operands;
        if (side == 0) {
          Value* hash = arm.integer(int64_t(memories_.try_emplace(op->callee, newSite()).first->second));
          operands.push_back(hashInto(arm, hash, std::span(op->operands).subspan(1)));
        }
        Op* call = arm.add(Code::CallOuter, std::move(operands), typesOf(op->results));
        call->callee = op->callee;
        call->integer = side == 0 ? kForTheModel : 0;
        arm.exit(choice, call->results);
      }
      takeResults(choice, op->results);
    }
  }

  void rewrite(Region& region, Value* base) {
    for (Op* op : std::exchange(region.ops, {})) {
      Builder code(module_, region, op->where);
      if (!contains(op, [&](const Op* nested) { return needsAddress(nested); })) {
        // It stays as it is.
      } else if (op->code == Code::Loop) {
        count(*op, mixed(code, plus(code, base, newSite())));
      } else if (!op->regions.empty()) {
        for (Region& nested : op->regions) rewrite(nested, base);
      } else if (op->code == Code::Call || op->code == Code::Invoke) {
        redirect(*op, mixed(code, plus(code, base, newSite())));
      } else if (!addressDraw(code, *op, plus(code, base, newSite()))) {
        continue;
      }
      region.ops.push_back(op);
    }
  }

  void count(Op& loop, Value* first) {
    Region& body = loop.regions[0];
    loop.operands.push_back(first);
    Value* base = body.arguments.emplace_back(module_.newValue(module_.intType()));
    rewrite(body, base);
    Op* next = nextOf(loop);
    if (!next) return;
    body.ops.pop_back();
    Builder code(module_, body, loop.where);
    next->operands.push_back(plus(code, base, rt::kDrawStride));
    body.ops.push_back(next);
  }

  void redirect(Op& call, Value* address) {
    call.operands.push_back(address);
    if (call.code == Code::Call) {
      call.callee = addressed(call.callee);
      return;
    }
    const std::string method = std::exchange(call.text, call.text + ".addressed");
    TypeInfo* sum = *std::ranges::find(module_.sums(), call.operands[0]->type);
    for (Case& each : sum->cases)
      if (const auto found = each.methods.find(method); found != each.methods.end())
        each.methods[call.text] = addressed(found->second);
  }

  // Returns whether the operation stays, or else has been replaced.
  bool addressDraw(Builder& code, Op& op, Value* address) {
    const std::optional<Values> key = op.code == Code::Sample ? scoringKey(op) : std::nullopt;
    if (key) {
      for (Value* part : *key)
        address =
            combined(code, address,
                     part->type->isReference() ? code.value(Code::Length, {part}, module_.intType()) : part);
      op.operands.push_back(address);
      return true;
    }
    Values arguments = op.operands;
    arguments.push_back(
        code.value(Code::Sample, {code.value(Code::Make, {}, seeds()), address}, module_.intType()));
    takeResults(code.call(seeded(op), arguments), op.results);
    return false;
  }

  // A function that does the operation with the random numbers of a seed, which is its last parameter.
  Function* seeded(const Op& op) {
    Types parameters = typesOf(op.operands);
    parameters.push_back(module_.intType());
    Function* function = module_.addFunction("seeded", parameters, typesOf(op.results));
    function->hint = Function::Hint::Lanewise;
    Builder code(module_, function->body, op.where);
    Values operands = function->parameters();
    Value* seed = operands.back();
    operands.pop_back();
    // A query may draw for the model, through a memory, so it leaves the particle's own stream alone.
    const bool isQuery = op.code == Code::InferSmc;
    const Op* before = isQuery ? callNative(code, "seed_query", {seed})
                               : callNative(code, "swap_stream", {seed}, {seed->type});
    Op* inner = code.add(op.code, std::move(operands), function->results);
    inner->callee = op.callee;
    if (!isQuery) callNative(code, "swap_stream", before->results, {seed->type});
    code.add(Code::Return, inner->results);
    return function;
  }

  Type seeds() {
    if (seeds_) return seeds_;
    Function* sample = module_.addFunction("Seed.sample", {}, {module_.intType()});
    Builder draws(module_, sample->body);
    draws.add(Code::Return, {draws.apply(Code::RandomBits, {})});
    Function* logpdf = module_.addFunction("Seed.logpdf", {module_.intType()}, {module_.realType()});
    Builder scores(module_, logpdf->body);
    scores.add(Code::Return, {scores.real(0)});
    seeds_ = module_.addSum("Seeds");
    seeds_->cases.push_back({"Seed", {}, {{"sample", sample}, {"logdraw", logpdf}}});
    return seeds_;
  }

  Module& module_;
  std::unordered_map<const Function*, bool> draws_;
  std::unordered_map<const Function*, Function*> copies_;
  std::unordered_map<const Function*, Value*> bases_;  // of each copy
  std::unordered_map<const Function*, uint64_t> memories_;
  TypeInfo* seeds_ = nullptr;
  uint64_t sites_ = 0;
};

}  // namespace

Value* hashInto(Builder& code, Value* hash, std::span<Value* const> leaves) {
  for (Value* leaf : leaves) hash = combined(code, hash, hashOf(code, leaf));
  return hash;
}

void addAddresses(Module& module) { Addresser(module).run(); }

}  // namespace shoal::passes
