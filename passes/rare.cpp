#include "passes/rare.h"

#include <algorithm>
#include <utility>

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

Value* raisedWeights(Builder& code, Value* weights, Value* share) {
  Value* length = code.value(Code::Length, {weights}, code.module.intType());
  const auto at = [&](Builder& body, Value* index) {
    return body.value(Code::Load, {weights, index}, body.module.realType());
  };
  Value* total = code.countTo(length, {code.real(0)}, [&](Builder& body, Value* index, const Values& sum) {
    return Values{body.apply(Code::Add, {sum[0], at(body, index)})};
  })[0];
  Value* least = divided(code, code.apply(Code::Mul, {share, total}), length);
  Value* empty = code.value(Code::Reserve, {length}, weights->type);
  return code.countTo(length, {empty}, [&](Builder& body, Value* index, const Values& built) {
    return Values{body.value(Code::Push, {built[0], raised(body, at(body, index), least)}, weights->type)};
  })[0];
}

Value* proposalFor(Builder& code, const Value* distribution, Value* share) {
  const std::string_view family = familyOf(distribution);
  Values parameters = distribution->def->operands;
  Value*& last = parameters.back();
  if (family == "Categorical") {
    last = raisedWeights(code, last, share);
  } else {
    last = raised(code, last, family == "Binomial" ? divided(code, share, parameters[0]) : share);
  }
  if (family == "Bernoulli") {
    Value* most = code.apply(Code::Sub, {code.real(1), share});
    last = code.apply(Code::Select, {code.apply(Code::Lt, {last, code.real(1)}),
                                     code.apply(Code::Min, {last, most}), last});
  }
  return code.value(Code::Make, parameters, distribution->type, distribution->def->integer);
}

class Coverer {
 public:
  explicit Coverer(Module& module) : module_(module) {
    double draws = 0;
    walk(module.model->body, [&](const Op* op) { draws += rarityOfDraw(*op) != Rarity::Common; });
    share_ = std::min(kShareOfDraw, kShareOfAll / std::max(draws, 1.0));
  }

  // `loops` are those around the region.
  void cover(Region& region, const std::vector<CountedLoop>& loops) {
    for (Op* op : std::exchange(region.ops, {})) {
      // In a loop the proposal would slow every turn, so there it takes a probability that is known to be
      // rare.
      const Rarity rarity = rarityOfDraw(*op);
      if (rarity == Rarity::Rare || (rarity == Rarity::Unknown && loops.empty())) {
        propose(Builder(module_, region, op->where), op, loops);
        continue;
      }
      region.ops.push_back(op);
      std::vector<CountedLoop> inside = loops;
      if (op->code == Code::Loop) {
        const std::optional<CountedLoop> counted = asCounted(*op);
        if (!counted) continue;
        inside.push_back(*counted);
      }
      for (Region& nested : op->regions) cover(nested, inside);
    }
  }

 private:
  // The turns of a loop divide its statement's share.
  void propose(Builder code, Op* draw, const std::vector<CountedLoop>& loops) const {
    Value* share = code.real(share_);
    for (const CountedLoop& loop : loops) {
      Value* start = code.apply(Code::WrapMul, {loop.from, code.integer(-1)});
      share = divided(code, share, code.apply(Code::WrapAdd, {loop.bound, start}));
    }
    Value* target = draw->operands[0];
    Value* proposal = draw->operands[0] = proposalFor(code, target, share);
    code.region().ops.push_back(draw);
    Value* correction = code.apply(Code::Sub, {invokeReal(code, "logpdf", {target, draw->result()}),
                                               invokeReal(code, "logpdf", {proposal, draw->result()})});
    code.add(Code::Weigh, {correction})->integer = 1;
  }

  Module& module_;
  double share_;
};

}  // namespace

void coverRareOutcomes(Module& module) {
  if (module.model) Coverer(module).cover(module.model->body, {});
}

}  // namespace shoal::passes
