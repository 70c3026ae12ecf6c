#include "passes/lazy/quiet.h"

#include <cmath>

#include "ir/clone.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kMostOperations = 4000;
constexpr double kSurelyOverflows = 9.22337203685479e18;  // 2^63, and more than rounding can add

class Quieter {
 public:
  Quieter(Module& module, Hazards& hazards, Indexes& indexes)
      : module_(module), hazards_(hazards), indexes_(indexes) {}

  std::optional<QuietLoop> run(Op* loop, const CountedLoop& range) {
    Cloner copies(module_);
    loop_ = copies.shell(*loop);
    Region& body = loop_->regions[0];
    Value* counter = body.arguments[range.counter];
    failed_ = body.arguments.emplace_back(module_.newValue(module_.boolType()));
    loop_->results.emplace_back(module_.newValue(module_.boolType()))->def = loop_;

    const Ops& ops = loop->regions[0].ops;
    const auto rest = std::ranges::find(ops, range.test) + 1;
    Builder out(module_, body, loop->where);
    copy(out, {ops.begin(), rest}, copies, false);
    carried_ = body.arguments;
    carried_.erase(carried_.begin() + ptrdiff_t(range.counter));
    iteration_ = out.block(typesOf(carried_));
    Builder inside = out.inside(iteration_);
    copy(inside, {rest, ops.end() - 1}, copies, false);
    Values next = copies[ops.back()->operands];
    next.erase(next.begin() + ptrdiff_t(range.counter));
    next.push_back(failed_);
    inside.exit(iteration_, next);
    next = iteration_->results;
    next.insert(next.begin() + ptrdiff_t(range.counter), out.apply(Code::WrapAdd, {counter, out.integer(1)}));
    out.add(Code::Next, next);

    if (!possible_) return std::nullopt;
    if (!givesUp_) return QuietLoop{nullptr};
    // Going back to an array as it was would cost a copy in each iteration.
    const auto isObject = [](const Value* value) { return value->type->isReference(); };
    if (hazards_.of(loop) & (kRandom | kStateful) || std::ranges::any_of(carried_, isObject))
      return std::nullopt;
    return QuietLoop{loop_};
  }

 private:
  void giveUp(Builder& out) {
    givesUp_ = true;
    Values values = carried_;
    values.back() = out.boolean(true);
    out.exit(iteration_, values);
  }

  void require(Builder& out, Value* condition) {
    out.when(out.apply(Code::Not, {condition}), [&](Builder& arm) { giveUp(arm); });
  }

  // Returns the operands of a `return`.
  Values copy(Builder out, std::span<Op* const> ops, Cloner& copies, bool inCallee) {
    const Location caller = out.where;
    for (Op* op : ops) {
      if (op->code == Code::Return) return copies[op->operands];
      if (!(possible_ &= ++operations_ < kMostOperations)) break;
      Op* twin = copies.shell(*op);
      out.where = twin->where = op->where ? op->where : caller;
      if (twin->target == loop_) twin->operands.push_back(failed_);
      for (size_t i = 0; i < op->regions.size(); ++i)
        copy(out.inside(twin, i), op->regions[i].ops, copies, inCallee);
      const bool unsafe =
          op->regions.empty() && (hazards_.of(op) & kUnsafe || (inCallee && ownTraits(*op) & kRaises));
      if (!unsafe) {
        out.region().ops.push_back(twin);
      } else if (const Values results = guard(out, twin, inCallee ? nullptr : op); possible_) {
        copies.map(op->results, results);
      }
    }
    return {};
  }

  Values call(Builder& out, const Function* callee, const Values& arguments) {
    possible_ &= !callee->recursive;
    Cloner copies(module_);
    copies.map(callee->parameters(), arguments);
    const Values results = copy(out, callee->body.ops, copies, true);
    possible_ &= !out.ended();
    return results;
  }

  Values invoke(Builder& out, const Op& op, const std::string& method) {
    const Op* make = definedBy(op.operands[0], Code::Make);
    if (!(possible_ &= make != nullptr)) return op.results;
    Values arguments = make->operands;
    arguments.insert(arguments.end(), op.operands.begin() + 1, op.operands.end());
    return call(out, make->result()->type->cases[make->integer].methods.at(method), arguments);
  }

  // Emits an operation that may raise, and returns its results. `original` is null for one of a callee.
  Values guard(Builder& out, Op* op, Op* original) {
    Values& operands = op->operands;
    switch (op->code) {
      case Code::Raise: return giveUp(out), Values{};
      case Code::Call: return call(out, op->callee, operands);
      case Code::Invoke: return invoke(out, *op, op->text);
      case Code::Observe:
        // Once its parameters are checked, a mass is a number, and so is the density of data that cannot
        // kill.
        if (libraryDistribution(*op) &&
            (operands[1]->type->kind <= TypeInfo::Int || (original && !(hazards_.of(original) & kKills))))
          break;
        operands = invoke(out, *op, "logpdf");
        op->code = Code::Weigh;
        [[fallthrough]];
      case Code::Weigh:
        if (possible_) require(out, out.apply(Code::Lt, {operands[0], out.real(INFINITY)}));
        break;
      case Code::Load:
      case Code::Store:
      case Code::Take:
        if (!original ||
            !indexes_.isInRange(indexes_.of(original->operands[1]), indexes_.lengthOf(original->operands[0])))
          require(out, isBetween(out, operands[1], out.integer(0),
                                 out.value(Code::Length, {operands[0]}, module_.intType())));
        break;
      case Code::FloorDiv:
      case Code::Mod:
        if (constantOf(operands[1]).value_or(0) == 0)
          require(out, out.apply(Code::Ne, {operands[1], out.integer(0)}));
        break;
      case Code::Add:
      case Code::Sub:
      case Code::Mul: {
        Value* rough = out.apply(
            op->code, {out.apply(Code::ToReal, {operands[0]}), out.apply(Code::ToReal, {operands[1]})});
        require(out, out.apply(Code::Lt, {out.apply(Code::Abs, {rough}), out.real(kSurelyOverflows)}));
        break;
      }
      case Code::Neg:
      case Code::Abs: require(out, out.apply(Code::Ne, {operands[0], out.integer(INT64_MIN)})); break;
      default: possible_ = false;
    }
    out.region().ops.push_back(op);
    return op->results;
  }

  Module& module_;
  Hazards& hazards_;
  Indexes& indexes_;
  Op* loop_ = nullptr;
  Op* iteration_ = nullptr;
  Value* failed_ = nullptr;
  Values carried_;
  size_t operations_ = 0;
  bool possible_ = true;
  bool givesUp_ = false;
};

}  // namespace

std::optional<QuietLoop> quieten(Module& module, Hazards& hazards, Indexes& indexes, Op* loop) {
  const std::optional<CountedLoop> range = asRange(*loop);
  return range ? Quieter(module, hazards, indexes).run(loop, *range) : std::nullopt;
}

}  // namespace shoal::passes
