#include "passes/rare.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/clone.h"
#include "ir/structure.h"
#include "passes/natives.h"
#include "passes/support.h"

namespace shoal::passes {

using namespace ir;

namespace {

// Shares of the particles: for the rare outcomes of one statement, and of all together.
constexpr double kShareOfDraw = 0.005;
constexpr double kShareOfAll = 0.1;
constexpr double kRare = 0.001;  // a constant probability above this needs no help
constexpr int kDeepestChoice = 6;

enum class Rarity : uint8_t { Common, Rare, Unknown };

// Of a probability that is a constant, or a choice among constants.
template <class IsRare>
Rarity rarityOf(const Value* value, IsRare isRare, int depth = 0) {
  if (const Op* constant = definedBy(value, Code::Const))
    return isRare(constant->real) ? Rarity::Rare : Rarity::Common;
  const Op* choice = definedBy(value, Code::Select);
  if (!choice || depth == kDeepestChoice) return Rarity::Unknown;
  return std::max(rarityOf(choice->operands[1], isRare, depth + 1),
                  rarityOf(choice->operands[2], isRare, depth + 1));
}

bool isSmall(double probability) { return probability > 0 && probability < kRare; }

Rarity rarityOfWeights(const Value* weights) {
  if (definedBy(weights, Code::Global)) return Rarity::Unknown;
  const Op* listed = definedBy(weights, Code::ArrayOf);
  // Weights that are computed may differ between particles, each of which would need a copy.
  if (!listed || !std::ranges::all_of(listed->operands, isLiteral)) return Rarity::Common;
  double total = 0;
  for (const Value* weight : listed->operands) total += weight->def->real;
  const auto isRare = [&](const Value* weight) { return isSmall(weight->def->real / total); };
  return std::ranges::any_of(listed->operands, isRare) ? Rarity::Rare : Rarity::Common;
}

Rarity rarityOfDraw(const Op& op) {
  if (op.code != Code::Sample) return Rarity::Common;
  const std::string_view family = familyOf(op.operands[0]);
  if (family.empty()) return Rarity::Common;
  const Values& parameters = op.operands[0]->def->operands;
  if (family == "Bernoulli")
    return rarityOf(parameters[0], [](double p) { return isSmall(p) || isSmall(1 - p); });
  if (family == "Poisson" || family == "Binomial") return rarityOf(parameters.back(), isSmall);
  return family == "Categorical" ? rarityOfWeights(parameters[0]) : Rarity::Common;
}

// At least `least`, unless it is zero.
Value* raised(Builder& code, Value* amount, Value* least) {
  return code.apply(Code::Select, {code.apply(Code::Lt, {code.real(0), amount}),
                                   code.apply(Code::Max, {amount, least}), amount});
}

Value* divided(Builder& code, Value* share, Value* count) {
  return code.apply(Code::Div,
                    {share, code.apply(Code::Max, {code.apply(Code::ToReal, {count}), code.real(1)})});
}

// An absent optional is null, and counts as empty.
Value* lengthOf(Builder& code, Value* array) {
  return code.value(Code::Length, {array}, code.module.intType(), 1);
}

Value* at(Builder& code, Value* array, Value* index) {
  return code.value(Code::Load, {array, index}, code.module.realType());
}

Value* totalOf(Builder& code, Value* array) {
  return code.countTo(lengthOf(code, array), {code.real(0)}, [&](Builder& body, Value* i, const Values& sum) {
    return Values{body.apply(Code::Add, {sum[0], at(body, array, i)})};
  })[0];
}

// An array as long as `like`.
Value* arrayFrom(Builder& code, Value* like, const std::function<Value*(Builder&, Value* index)>& element) {
  Value* length = lengthOf(code, like);
  Value* empty = code.value(Code::Reserve, {length}, like->type);
  return code.countTo(length, {empty}, [&](Builder& body, Value* i, const Values& built) {
    return Values{body.value(Code::Push, {built[0], element(body, i)}, like->type)};
  })[0];
}

// The weights of the proposal, and the correction for each outcome.
Values raisedWeights(Builder& code, Value* weights, Value* share) {
  Value* total = totalOf(code, weights);
  Value* least = divided(code, share, lengthOf(code, weights));
  Value* target = arrayFrom(code, weights, [&](Builder& body, Value* i) {
    return body.apply(Code::Div, {at(body, weights, i), total});
  });
  Value* proposal = arrayFrom(
      code, target, [&](Builder& body, Value* i) { return raised(body, at(body, target, i), least); });
  Value* growth = code.apply(Code::Div, {totalOf(code, proposal), totalOf(code, target)});
  return {proposal, arrayFrom(code, target, [&](Builder& body, Value* i) {
            Value* ratio = body.apply(Code::Div, {at(body, target, i), at(body, proposal, i)});
            return body.apply(Code::Log, {body.apply(Code::Mul, {ratio, growth})});
          })};
}

// What stands for the last parameter in the proposal.
Value* raisedParameter(Builder& code, const Value* distribution, Value* share) {
  const std::string_view family = familyOf(distribution);
  const Values& parameters = distribution->def->operands;
  Value* last =
      raised(code, parameters.back(), family == "Binomial" ? divided(code, share, parameters[0]) : share);
  if (family != "Bernoulli") return last;
  Value* most = code.apply(Code::Sub, {code.real(1), share});
  return code.apply(Code::Select,
                    {code.apply(Code::Lt, {last, code.real(1)}), code.apply(Code::Min, {last, most}), last});
}

// Makes a literal, a global or an array of literals anew. Any other value is at hand already.
Value* broughtTo(Builder& code, Value* value) {
  if (!isRecomputed(value) && !definedBy(value, Code::ArrayOf)) return value;
  Op* copy = Cloner(code.module).clone(*value->def);
  for (Value*& operand : copy->operands) operand = broughtTo(code, operand);
  return code.region().ops.emplace_back(copy)->result();
}

// Emits the draw, from its distribution with another last parameter.
void drawWith(Builder& code, Op* draw, Value* last) {
  const Op* make = draw->operands[0]->def;
  Values parameters = make->operands;
  parameters.back() = last;
  draw->operands[0] = code.value(Code::Make, parameters, make->result()->type, make->integer);
  code.region().ops.push_back(draw);
}

void correct(Builder& code, Value* correction) { code.add(Code::Weigh, {correction})->integer = 1; }

class Coverer {
 public:
  explicit Coverer(Module& module) : module_(module) {
    double draws = 0;
    walk(module.model->body, [&](const Op* op) { draws += rarityOfDraw(*op) != Rarity::Common; });
    share_ = std::min(kShareOfDraw, kShareOfAll / std::max(draws, 1.0));
  }

  // `loops` are those around the region, and `ahead` ends where the innermost of them will stand.
  void cover(Region& region, const std::vector<CountedLoop>& loops, Region* ahead) {
    for (Op* op : std::exchange(region.ops, {})) {
      // In a loop the proposal would slow every turn, so there it takes a probability that is known to be
      // rare.
      const Rarity rarity = rarityOfDraw(*op);
      if (rarity == Rarity::Rare || (rarity == Rarity::Unknown && loops.empty())) {
        propose({module_, region, op->where}, {module_, ahead ? *ahead : region, op->where}, op, loops);
        continue;
      }
      if (op->code != Code::Loop) {
        for (Region& nested : op->regions) cover(nested, loops, ahead);
      } else if (const std::optional<CountedLoop> counted = asCounted(*op)) {
        std::vector<CountedLoop> inside = loops;
        inside.push_back(*counted);
        cover(op->regions[0], inside, &region);
      }
      region.ops.push_back(op);
    }
  }

 private:
  void propose(Builder code, Builder ahead, Op* draw, const std::vector<CountedLoop>& loops) {
    Value* target = draw->operands[0];
    Value* parameter = target->def->operands.back();
    if (familyOf(target) == "Categorical") {
      const Values tables = definedBy(parameter, Code::Global)
                                ? tablesOfData(code, parameter)
                                : raisedWeights(ahead, broughtTo(ahead, parameter), shareIn(ahead, loops));
      drawWith(code, draw, tables[0]);
      return correct(code, at(code, tables[1], draw->result()));
    }
    Value* last = raisedParameter(code, target, shareIn(ahead, loops));
    drawWith(code, draw, last);
    code.when(code.apply(Code::Ne, {last, parameter}), [&](Builder& arm) {
      correct(arm, arm.apply(Code::Sub, {invokeReal(arm, "logpdf", {target, draw->result()}),
                                         invokeReal(arm, "logpdf", {draw->operands[0], draw->result()})}));
    });
  }

  // The turns of a loop divide its statement's share.
  Value* shareIn(Builder& code, const std::vector<CountedLoop>& loops) const {
    Value* share = code.real(share_);
    for (const CountedLoop& loop : loops) {
      Value* start = code.apply(Code::WrapMul, {loop.from, code.integer(-1)});
      share = divided(code, share, code.apply(Code::WrapAdd, {broughtTo(code, loop.bound), start}));
    }
    return share;
  }

  // They are made once. Under varying control each particle would make its own.
  Values tablesOfData(Builder& code, Value* weights) {
    Ops& ops = module_.init->body.ops;
    Op* end = ops.back();
    ops.pop_back();
    Builder init(module_, module_.init->body, code.where);
    Values tables = raisedWeights(init, broughtTo(init, weights), init.real(share_));
    for (Value*& table : tables) {
      const int64_t global = std::ssize(module_.globals);
      module_.globals.push_back(table->type);
      init.add(Code::SetGlobal, {table})->integer = global;
      table = code.value(Code::Global, {}, table->type, global);
    }
    ops.push_back(end);
    return tables;
  }

  Module& module_;
  double share_;
};

}  // namespace

void coverRareOutcomes(Module& module) {
  if (module.model) Coverer(module).cover(module.model->body, {}, nullptr);
}

}  // namespace shoal::passes
